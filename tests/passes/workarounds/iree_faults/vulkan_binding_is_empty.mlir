// A sum over no elements binds an empty buffer, which Vulkan refuses.
// WORKAROUND: vulkan-guard-empty-bindings
// TARGET: vulkan
// CALL: main 0xf32=0
// FAULT: resolved to an empty buffer range
func.func @main(%x: tensor<?xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>)
      outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}
