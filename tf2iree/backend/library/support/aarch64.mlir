// The functions of `x86_64.mlir`, for AArch64.

// `yield` takes no time on most cores, and this barrier about as long as x86's `pause`.
func.func private @relax() {
  %whole_system = arith.constant 15 : i32
  llvm.call_intrinsic "llvm.aarch64.isb"(%whole_system) : (i32) -> ()
  return
}

func.func private @flush_subnormals() -> i64 {
  %old = llvm.call_intrinsic "llvm.aarch64.get.fpcr"() : () -> i64
  %flush_to_zero = arith.constant 0x1000000 : i64
  %new = arith.ori %old, %flush_to_zero : i64
  func.call @restore_float_mode(%new) : (i64) -> ()
  return %old : i64
}

func.func private @restore_float_mode(%mode: i64) {
  llvm.call_intrinsic "llvm.aarch64.set.fpcr"(%mode) : (i64) -> ()
  return
}
