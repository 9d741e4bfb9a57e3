// RUN: tf2iree opt %s --pass-pipeline=tf-saved-model-optimize-global-tensors --split-input-file --verify-diagnostics | filecheck %s

!handle = tensor<!tf_type.resource<tensor<?xf32>>>

module attributes {tf_saved_model.semantics} {
  // CHECK: "tf_saved_model.global_tensor"() {sym_name = "read", type = tensor<2xf32>
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "read", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()
  // CHECK-NEXT: {is_mutable, sym_name = "written", type = tensor<?xf32>
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "written", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "unused", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()

  // CHECK-NEXT: @f(%arg0: tensor<2xf32> {tf_saved_model.bound_input = @read}, %arg1: {{[^,]*}}@written})
  // CHECK-NEXT: "tf.AssignVariableOp"(%arg1, %arg0)
  func.func @f(%read: !handle {tf_saved_model.bound_input = @read},
               %unused: !handle {tf_saved_model.bound_input = @unused},
               %written: !handle {tf_saved_model.bound_input = @written}) {
    %0 = "tf.ReadVariableOp"(%read) : (!handle) -> tensor<?xf32>
    "tf.AssignVariableOp"(%written, %0) : (!handle, tensor<?xf32>) -> ()
    return
  }

  // CHECK-LABEL: @lowered
  // CHECK-NEXT: %[[CAST:.*]] = tensor.cast %arg0 : tensor<2xf32> to tensor<?xf32>
  // CHECK-NEXT: math.exp %[[CAST]]
  func.func @lowered(%read: !handle {tf_saved_model.bound_input = @read}) -> tensor<?xf32> {
    %0 = "tf.ReadVariableOp"(%read) : (!handle) -> tensor<?xf32>
    %1 = math.exp %0 : tensor<?xf32>
    return %1 : tensor<?xf32>
  }
}
