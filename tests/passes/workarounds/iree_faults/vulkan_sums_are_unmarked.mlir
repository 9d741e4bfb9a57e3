// No sum is marked as NoContraction, so a driver may turn (1 + x) - 1 into x.
// WORKAROUND: vulkan-keep-rounding
// TARGET: vulkan
// FLAGS: --compile-to=executable-targets
// FAULT: \Acompiled(?!.*no_contraction).*spirv\.FSub
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %more = arith.addf %x, %one : tensor<4xf32>
  %again = arith.subf %more, %one : tensor<4xf32>
  return %again : tensor<4xf32>
}
