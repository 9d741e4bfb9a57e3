// The functions of `x86_64.mlir`, for WebAssembly. It has one thread, and keeps subnormals.

func.func private @relax() {
  return
}

func.func private @flush_subnormals() -> i64 {
  %mode = arith.constant 0 : i64
  return %mode : i64
}

func.func private @restore_float_mode(%mode: i64) {
  return
}
