// Correct, and yet it crashes once it is lowered: see docs/hunt.md.
func.func @double(%rows: memref<50000x8x16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 50000 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %count step %c1 {
    %tile = vector.transfer_read %rows[%i, %c0, %c0], %zero : memref<50000x8x16xf32>, vector<8x16xf32>
    %twice = arith.addf %tile, %tile : vector<8x16xf32>
    vector.transfer_write %twice, %rows[%i, %c0, %c0] : vector<8x16xf32>, memref<50000x8x16xf32>
  }
  return
}

func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %rows = memref.alloc() : memref<50000x8x16xf32>
  memref.store %one, %rows[%c0, %c0, %c0] : memref<50000x8x16xf32>
  call @double(%rows) : (memref<50000x8x16xf32>) -> ()
  %first = memref.load %rows[%c0, %c0, %c0] : memref<50000x8x16xf32>
  return %first : f32
}
