// RUN: tf2iree opt %s --pass-pipeline=tf-freeze-variables --split-input-file --verify-diagnostics | filecheck %s

// CHECK-NOT: "weight"
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "weight", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  // CHECK: sym_name = "state"
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "state", type = tensor<f32>, value = dense<0.0> : tensor<f32>} : () -> ()

  // CHECK: @f(%arg0: {{[^,]*}}@state})
  // CHECK-NEXT: %[[WEIGHT:.*]] = "tf.Const"() {value = dense<2.0
  // CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %[[WEIGHT]])
  func.func @f(%weight: tensor<f32> {tf_saved_model.bound_input = @weight},
               %state: tensor<!tf_type.resource> {tf_saved_model.bound_input = @state}) {
    "tf.AssignVariableOp"(%state, %weight) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
    return
  }
}
