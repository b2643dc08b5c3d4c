func.func @f(%a: memref<8xf32>, %n: i32) -> i32 {
  %z = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %x = memref.load %a[%i] : memref<8xf32>
    %p = arith.addf %x, %x : f32
    %q = arith.addf %x, %x : f32
    %v = arith.mulf %p, %q : f32
    memref.store %v, %a[%i] : memref<8xf32>
  }
  %r = arith.addi %n, %z : i32
  func.return %r : i32
}
