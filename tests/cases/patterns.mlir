// In canonicalize the driver folds %same and drops %dead. AddIAddConstant rewrites %outer, which
// leaves %inner for the driver to remove.
func.func @sums(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %same = arith.ori %x, %c0 : i32
  %dead = arith.muli %x, %x : i32
  %inner = arith.addi %same, %c1 : i32
  %outer = arith.addi %inner, %c2 : i32
  return %outer : i32
}
func.func @branch(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  %r = scf.if %true -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  %zero = arith.subi %r, %x : i32
  return %zero : i32
}
