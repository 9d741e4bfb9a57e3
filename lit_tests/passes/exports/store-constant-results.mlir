// RUN: tf2iree opt %s --pass-pipeline=store-constant-results | filecheck %s

// CHECK-LABEL: func.func @loss
// CHECK: %[[STORED:.+]] = arith.constant dense_resource<{{.+}}> : tensor<f32>
// CHECK: %[[HIDDEN:.+]] = util.optimization_barrier %[[STORED]]
// CHECK: return %[[HIDDEN]]
func.func @loss() -> tensor<f32> {
  %0 = arith.constant dense<0.00568706> : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @round
// CHECK-NEXT: arith.constant dense<5.000000e-01>
func.func @round() -> tensor<f32> {
  %0 = arith.constant dense<0.5> : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func.func @computed_with
// CHECK-NEXT: arith.constant dense<1.000000e-01>
func.func @computed_with(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = arith.constant dense<0.1> : tensor<f32>
  %1 = arith.addf %x, %0 : tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
