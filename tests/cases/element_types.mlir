// Every element type, as unranked, strided, dynamic and rank-0 memrefs, and a long loop.
func.func @peek(%any: memref<*xf64>) {
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %many = arith.constant 1000000 : index
  %tenth = arith.constant 0.1 : f64
  %big = arith.constant 9007199254740993 : i64
  %minus = arith.constant -7 : i32
  %third = arith.constant 0.333333343 : f32
  %doubles = memref.alloc(%c3) : memref<?xf64>
  linalg.fill ins(%tenth : f64) outs(%doubles : memref<?xf64>)
  %any = memref.cast %doubles : memref<?xf64> to memref<*xf64>
  call @peek(%any) : (memref<*xf64>) -> ()
  %scalar = memref.alloca() : memref<i64>
  linalg.fill ins(%big : i64) outs(%scalar : memref<i64>)
  %grid = memref.alloca() : memref<2x3xi32>
  %column = memref.subview %grid[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  linalg.fill ins(%minus : i32) outs(%column : memref<2xi32, strided<[3], offset: 1>>)
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %large = memref.alloc() : memref<100x100xf32>
  linalg.fill ins(%third : f32) outs(%large : memref<100x100xf32>)
  %counter = memref.alloc() : memref<1xindex>
  scf.for %i = %c0 to %many step %c1 {
    linalg.fill ins(%i : index) outs(%counter : memref<1xindex>)
  }
  memref.dealloc %large : memref<100x100xf32>
  return
}
