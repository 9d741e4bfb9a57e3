// `arith.maximumf` must give NaN if either operand is. For CUDA it becomes `maxnum`, which does not.
// WORKAROUND: cuda-keep-nan
// TARGET: cuda
// FLAGS: --compile-to=executable-targets
// FAULT: __nv_fmaxf|llvm.intr.maxnum
func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.maximumf %x, %y : tensor<4xf32>
  return %0 : tensor<4xf32>
}
