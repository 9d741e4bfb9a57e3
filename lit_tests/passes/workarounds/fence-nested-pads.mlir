// RUN: tf2iree opt %s --pass-pipeline=fence-nested-pads | filecheck %s

// CHECK-LABEL: func.func @computed
func.func @computed(%x: tensor<2xf32>, %fill: f32) -> tensor<6xf32> {
  %blank = tensor.empty() : tensor<2xf32>
  %y = linalg.copy ins(%x : tensor<2xf32>) outs(%blank : tensor<2xf32>) -> tensor<2xf32>
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  // CHECK: %[[ONCE:.*]] = tensor.insert_slice
  %once = tensor.insert_slice %y into %ones[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  // CHECK: util.optimization_barrier %[[ONCE]]
  // CHECK-NEXT: %[[FENCED:.*]] = flow.tensor.tie_shape
  // CHECK: tensor.pad %[[FENCED]]
  %twice = tensor.pad %once low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %twice : tensor<6xf32>
}

// CHECK-LABEL: func.func @argument
// CHECK-NOT: util.optimization_barrier
func.func @argument(%x: tensor<2xf32>, %fill: f32) -> tensor<6xf32> {
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %once = tensor.insert_slice %x into %ones[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  %twice = tensor.pad %once low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %twice : tensor<6xf32>
}
