// RUN: tf2iree opt %s --pass-pipeline=tf-pack-string-variables | filecheck %s

!text = tensor<!tf_type.string>
!handle = tensor<!tf_type.resource<tensor<!tf_type.string>>>

module attributes {tf_saved_model.semantics} {
  // The rank 0, the end 2, and "hi".
  // CHECK: type = tensor<?xui8>, value = dense<[0, 0, 0, 0, 2, 0, 0, 0, 104, 105]>
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "last", type = !text, value = dense<"hi"> : !text} : () -> ()

  // CHECK-LABEL: @swap
  // CHECK: %[[HELD:.*]] = "tf.ReadVariableOp"(%arg1)
  // CHECK-NEXT: %[[OLD:.*]] = "tf._UnpackStrings"(%[[HELD]])
  // CHECK-NEXT: %[[NEW:.*]] = "tf._PackStrings"(%arg0)
  // CHECK-NEXT: "tf.AssignVariableOp"(%arg1, %[[NEW]])
  // CHECK-NEXT: return %[[OLD]]
  func.func @swap(%new: !text, %last: !handle {tf_saved_model.bound_input = @last}) -> !text
      attributes {tf_saved_model.exported_names = ["swap"]} {
    %old = "tf.ReadVariableOp"(%last) : (!handle) -> !text
    "tf.AssignVariableOp"(%last, %new) : (!handle, !text) -> ()
    return %old : !text
  }
}
