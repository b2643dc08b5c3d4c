// Each entry fills a buffer with 5 and then goes wrong in its own way.
func.func @five() -> memref<2xi32> {
  %five = arith.constant 5 : i32
  %buffer = memref.alloc() : memref<2xi32>
  linalg.fill ins(%five : i32) outs(%buffer : memref<2xi32>)
  return %buffer : memref<2xi32>
}
func.func @crashes() {
  %buffer = call @five() : () -> memref<2xi32>
  %null = llvm.mlir.zero : !llvm.ptr
  %one = arith.constant 1 : i32
  llvm.store volatile %one, %null : i32, !llvm.ptr
  return
}
func.func @never_ends() {
  %buffer = call @five() : () -> memref<2xi32>
  cf.br ^again
^again:
  memref.copy %buffer, %buffer : memref<2xi32> to memref<2xi32>
  cf.br ^again
}
