// A number is rounded to `bfloat16` and widened again, yet the shader stores what it has loaded.
// WORKAROUND: _widened_by_bits
// TARGET: vulkan
// FLAGS: --compile-to=executable-targets
// FAULT: (%\d+) = spirv\.Load .*spirv\.Store "StorageBuffer" %\d+, \1 :
func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  %rounded = arith.truncf %x : tensor<1xf32> to tensor<1xbf16>
  %y = arith.extf %rounded : tensor<1xbf16> to tensor<1xf32>
  return %y : tensor<1xf32>
}
