// RUN: tf2iree opt %s --pass-pipeline=tf-thread-random-state --split-input-file --verify-diagnostics | filecheck %s

// CHECK: "tf_saved_model.global_tensor"() {is_mutable, sym_name = "random_counter", type = tensor<i64>
// CHECK: @draw({{.*}}, %arg1: {{.*}} {tf_saved_model.bound_input = @random_counter})
// CHECK: "tf.ReadVariableOp"(%arg1)
// CHECK: dense<7> : tensor<1xi64>
// CHECK: %[[DRAWN:.*]] = "tf.StatelessRandomUniformV2"(%arg0,
// CHECK: "tf.AssignVariableOp"(%arg1,
// CHECK: return %[[DRAWN]]
func.func @draw(%shape: tensor<1xi32>) -> tensor<?xf32> {
  %0 = "tf.RandomUniform"(%shape) {seed = 7, seed2 = 9} : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// A generator has its own variable.
// CHECK-LABEL: @skip
// CHECK-NOT: bound_input
// CHECK: "tf.Assert"
// CHECK: "tf.AssignVariableOp"(%arg0,
func.func @skip(%state: tensor<!tf_type.resource>, %algorithm: tensor<i32>, %count: tensor<ui64>) {
  %0 = "tf.RngReadAndSkip"(%state, %algorithm, %count) : (tensor<!tf_type.resource>, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
  return
}
