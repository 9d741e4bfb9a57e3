// RUN: tf2iree opt %s --pass-pipeline=tf-executor-graph-pruning --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @effects_stay
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.CheckNumerics"
// CHECK-NEXT: "tf.Custom"
// CHECK-NEXT: return
func.func @effects_stay(%v: tensor<!tf_type.resource>, %x: tensor<f32>) {
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  %1 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  %2 = "tf.CheckNumerics"(%x) : (tensor<f32>) -> tensor<f32>
  %3 = "tf.Custom"(%x) {tf2iree.stateful} : (tensor<f32>) -> tensor<f32>
  return
}

// The sum needs the step; nothing needs the product, which only needs itself.
// CHECK-LABEL: @carried
// CHECK-NEXT: "tf.WhileRegion"(%arg0, %arg1, %arg1)
// CHECK-NOT: tf.Mul
// CHECK: return
func.func @carried(%go: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %0:4 = "tf.WhileRegion"(%go, %x, %x, %x) ({
  ^bb0(%c: tensor<i1>, %product: tensor<f32>, %step: tensor<f32>, %sum: tensor<f32>):
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%c: tensor<i1>, %product: tensor<f32>, %step: tensor<f32>, %sum: tensor<f32>):
    %1 = "tf.Mul"(%product, %step) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %2 = "tf.AddV2"(%sum, %step) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%c, %1, %step, %2) : (tensor<i1>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
  }) : (tensor<i1>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<i1>, tensor<f32>, tensor<f32>, tensor<f32>)
  return %0#3 : tensor<f32>
}
