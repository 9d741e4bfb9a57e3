// RUN: tf2iree opt %s --pass-pipeline=iree-tf-saved-model-adopt-exports | filecheck %s

// CHECK: module {
module attributes {tf_saved_model.semantics} {
  // CHECK: util.global private mutable @count =
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "__sm_node1__count", type = tensor<f32>,
      value = dense<0.0> : tensor<f32>, tf_saved_model.exported_names = ["count"]} : () -> ()
  // CHECK-NEXT: func.func @add(%{{.*}}: tensor<f32>) -> tensor<f32> attributes {iree.module.export, iree.reflection = {abi = "sip", abiv = 1 : i32, sip = "I8!S5!k0_0R3!_0"
  func.func @__inference_add_12(
      %x: tensor<f32> {tf_saved_model.index_path = [0]},
      %v: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @__sm_node1__count})
      -> (tensor<f32> {tf_saved_model.index_path = []})
      attributes {tf_saved_model.exported_names = ["add"]} {
    // CHECK-NEXT: util.global.load @count
    // CHECK-NEXT: tf.AddV2
    // CHECK-NEXT: util.global.store {{.*}}, @count
    %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %1 = "tf.AddV2"(%0, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%v, %1) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return %1 : tensor<f32>
  }
}
