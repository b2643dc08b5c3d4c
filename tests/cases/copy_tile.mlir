// Small enough to follow all the way down to the LLVM dialect.
func.func @copy_tile(%in: memref<8x16xf32>, %out: memref<8x16xf32>, %row: memref<16xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%row : memref<16xf32>)
  %tile = vector.transfer_read %in[%c0, %c0], %zero : memref<8x16xf32>, vector<8x16xf32>
  vector.transfer_write %tile, %out[%c0, %c0] : vector<8x16xf32>, memref<8x16xf32>
  return
}
