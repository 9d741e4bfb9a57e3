// The shader needs 16-bit floats, and the module never asks whether the device has them.
// WORKAROUND: vulkan-require-features
// TARGET: vulkan
// FLAGS: --iree-vulkan-target=valhall4 --compile-to=hal
// FAULT: \Acompiled(?!.*hal\.device\.query[^\n]*(float16|f16))
func.func @main(%x: tensor<4xf16>) -> tensor<4xf16> {
  %twice = arith.addf %x, %x : tensor<4xf16>
  return %twice : tensor<4xf16>
}
