// The entry point lists its buffers, which SPIR-V allows from 1.4, under a header that says 1.0.
// WORKAROUND: vulkan-declare-version
// TARGET: vulkan
// FLAGS: --iree-vulkan-target=rdna3 --compile-to=executable-targets
// FAULT: requires #spirv\.vce<v1\.0,.*spirv\.EntryPoint[^\n]*__resource_var
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
