// RUN: tf2iree opt %s --pass-pipeline='tf-merge-identical-exports{min-ops=1}' --split-input-file --verify-diagnostics | filecheck %s

// CHECK: func.func private @shared_body
// CHECK-NEXT: "tf.Sub"(%arg0, %arg1)
// CHECK-NEXT: "tf.Abs"(%arg0)

// CHECK-LABEL: @serve
// CHECK-NEXT: %[[R:.*]]:2 = call @shared_body(%arg0, %arg1)
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1
func.func @serve(%x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Sub"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @in_another_order
// CHECK-NEXT: %[[R:.*]]:2 = call @shared_body(%arg1, %arg0)
// CHECK-NEXT: return %[[R]]#1, %[[R]]#0
func.func @in_another_order(%y: tensor<f32>, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  %0 = "tf.Sub"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1, %0 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @another_operand
// CHECK-NEXT: "tf.Sub"
func.func @another_operand(%x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Sub"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Abs"(%y) : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @another_effect
// CHECK-NEXT: "tf.Sub"
func.func @another_effect(%x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Sub"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  %2 = "tf.CheckNumerics"(%x) : (tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
