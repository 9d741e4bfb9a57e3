// What depends on the processor. Each architecture has a file with these functions.

// Tells the processor that this thread spins.
func.func private @relax() {
  llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> ()
  return
}

// Takes subnormal floats for zeros, as TensorFlow and IREE's runtime do. It gives the old mode.
func.func private @flush_subnormals() -> i64 {
  %one = arith.constant 1 : i64
  %register = llvm.alloca %one x i32 : (i64) -> !ptr
  llvm.call_intrinsic "llvm.x86.sse.stmxcsr"(%register) : (!ptr) -> ()
  %bits = llvm.load %register : !ptr -> i32
  %old = arith.extui %bits : i32 to i64
  %results_and_operands = arith.constant 0x8040 : i64
  %new = arith.ori %old, %results_and_operands : i64
  func.call @restore_float_mode(%new) : (i64) -> ()
  return %old : i64
}

func.func private @restore_float_mode(%mode: i64) {
  %one = arith.constant 1 : i64
  %register = llvm.alloca %one x i32 : (i64) -> !ptr
  %bits = arith.trunci %mode : i64 to i32
  llvm.store %bits, %register : i32, !ptr
  llvm.call_intrinsic "llvm.x86.sse.ldmxcsr"(%register) : (!ptr) -> ()
  return
}
