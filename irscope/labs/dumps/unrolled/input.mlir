#loc2 = loc("matmul.mlir":5:19)
#loc3 = loc("matmul.mlir":5:42)
#loc4 = loc("matmul.mlir":5:65)
#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @matmul(%arg0: memref<64x64xf32> loc("matmul.mlir":5:19), %arg1: memref<64x64xf32> loc("matmul.mlir":5:42), %arg2: memref<64x64xf32> loc("matmul.mlir":5:65)) {
    %c0 = arith.constant 0 : index loc(#loc5)
    %c4 = arith.constant 4 : index loc(#loc6)
    %c8 = arith.constant 8 : index loc(#loc7)
    %c16 = arith.constant 16 : index loc(#loc8)
    %c64 = arith.constant 64 : index loc(#loc9)
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc10)
    linalg.fill ins(%cst : f32) outs(%arg2 : memref<64x64xf32>) loc(#loc11)
    scf.for %arg3 = %c0 to %c64 step %c8 {
      scf.for %arg4 = %c0 to %c64 step %c16 {
        scf.for %arg5 = %c0 to %c64 step %c4 {
          %0 = vector.transfer_read %arg0[%arg3, %arg5], %cst : memref<64x64xf32>, vector<8x4xf32> loc(#loc15)
          %1 = vector.transfer_read %arg1[%arg5, %arg4], %cst : memref<64x64xf32>, vector<4x16xf32> loc(#loc16)
          %2 = vector.transfer_read %arg2[%arg3, %arg4], %cst : memref<64x64xf32>, vector<8x16xf32> loc(#loc17)
          %3 = vector.contract {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %0, %1, %2 : vector<8x4xf32>, vector<4x16xf32> into vector<8x16xf32> loc(#loc18)
          vector.transfer_write %3, %arg2[%arg3, %arg4] : vector<8x16xf32>, memref<64x64xf32> loc(#loc19)
        } loc(#loc14)
      } loc(#loc13)
    } loc(#loc12)
    return loc(#loc20)
  } loc(#loc1)
} loc(#loc)
#loc = loc("matmul.mlir":0:0)
#loc1 = loc("matmul.mlir":5:1)
#loc5 = loc("matmul.mlir":6:9)
#loc6 = loc("matmul.mlir":7:9)
#loc7 = loc("matmul.mlir":8:9)
#loc8 = loc("matmul.mlir":9:10)
#loc9 = loc("matmul.mlir":10:10)
#loc10 = loc("matmul.mlir":11:11)
#loc11 = loc("matmul.mlir":12:3)
#loc12 = loc("matmul.mlir":13:3)
#loc13 = loc("matmul.mlir":14:5)
#loc14 = loc("matmul.mlir":15:7)
#loc15 = loc("matmul.mlir":16:14)
#loc16 = loc("matmul.mlir":17:14)
#loc17 = loc("matmul.mlir":18:14)
#loc18 = loc("matmul.mlir":19:14)
#loc19 = loc("matmul.mlir":21:9)
#loc20 = loc("matmul.mlir":25:3)

