// RUN: tf2iree opt %s --pass-pipeline=tf-global-tensors-to-flow-variables --split-input-file --verify-diagnostics | filecheck %s

// Reads become loads and writes stores. The first exported name names the global.
// CHECK-LABEL: module @counter
module @counter attributes {tf_saved_model.semantics} {
  // CHECK-NEXT: util.global private mutable @count = dense<1.000000e+00> : tensor<f32>
  "tf_saved_model.global_tensor"() <{is_mutable, sym_name = "node1", type = tensor<f32>, value = dense<1.0> : tensor<f32>}> {tf_saved_model.exported_names = ["count", "total"]} : () -> ()
  // CHECK-NEXT: util.global private @__iree_flow_node2 = dense<2.000000e+00> : tensor<f32>
  "tf_saved_model.global_tensor"() {sym_name = "node2", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  // CHECK-NEXT: func.func @swap(%[[X:.*]]: tensor<f32> {tf_saved_model.index_path = [0]}) ->
  func.func @swap(%v: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @node1},
                  %x: tensor<f32> {tf_saved_model.index_path = [0]},
                  %c: tensor<f32> {tf_saved_model.bound_input = @node2}) -> (tensor<f32>, tensor<f32>) {
    // CHECK-NEXT: %[[C:.*]] = util.global.load @__iree_flow_node2
    // CHECK-NEXT: %[[OLD:.*]] = util.global.load @count
    // CHECK-NEXT: util.global.store %[[X]], @count
    // CHECK-NEXT: return %[[OLD]], %[[C]]
    %old = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return %old, %c : tensor<f32>, tensor<f32>
  }
}

// -----

// Unknown sizes need an initializer, and IREE's globals are signless.
// CHECK-LABEL: module @growing
module @growing {
  // CHECK-NEXT: util.global private mutable @__iree_flow_v : tensor<?xi8>
  // CHECK-NEXT: util.initializer
  // CHECK-NEXT: arith.constant dense<[1, -1]> : tensor<2xi8>
  // CHECK-NEXT: %[[FIRST:.*]] = tensor.cast {{.*}} to tensor<?xi8>
  // CHECK-NEXT: util.global.store %[[FIRST]], @__iree_flow_v
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<*xui8>, value = dense<[1, 255]> : tensor<2xui8>} : () -> ()
  func.func @f(%x: tensor<3xui8>, %v: tensor<!tf_type.resource> {tf_saved_model.bound_input = @v}) -> tensor<?xui8> {
    // CHECK: tensor.bitcast {{.*}} : tensor<?xi8> to tensor<?xui8>
    // CHECK-NEXT: tensor.cast {{.*}} : tensor<3xui8> to tensor<?xui8>
    // CHECK-NEXT: %[[NEW:.*]] = tensor.bitcast {{.*}} : tensor<?xui8> to tensor<?xi8>
    // CHECK-NEXT: util.global.store %[[NEW]]
    %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<?xui8>
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<3xui8>) -> ()
    return %0 : tensor<?xui8>
  }
}

// -----

// A size that only the global knows is checked at run time. An unused string is dropped.
// CHECK-LABEL: module @checked
module @checked {
  // CHECK-NEXT: util.global private mutable @f_1 =
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<2xf32>, value = dense<0.0> : tensor<2xf32>, tf_saved_model.exported_names = ["f"]} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "text", type = tensor<!tf_type.string>} : () -> ()
  // CHECK-NEXT: func.func @f
  func.func @f(%x: tensor<?xf32>, %v: tensor<!tf_type.resource> {tf_saved_model.bound_input = @v}) {
    // CHECK: tensor.dim
    // CHECK: util.status.check_ok {{.*}} must be float32[2]"
    // CHECK: util.global.store
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<?xf32>) -> ()
    return
  }
}

// -----

"tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<2xf32>, value = dense<0.0> : tensor<2xf32>} : () -> ()
"tf_saved_model.global_tensor"() {sym_name = "c", type = tensor<2xf32>, value = dense<0.0> : tensor<2xf32>} : () -> ()
// expected-error @below {{a global needs a numeric dtype and an initial value}}
"tf_saved_model.global_tensor"() {sym_name = "text", type = tensor<!tf_type.string>} : () -> ()
// expected-error @below {{argument 6 is bound to no global tensor}}
func.func @f(%x: tensor<2xf32>, %y: tensor<3xf32>, %p: i1,
             %v: tensor<!tf_type.resource> {tf_saved_model.bound_input = @v},
             %c: tensor<!tf_type.resource> {tf_saved_model.bound_input = @c},
             %text: tensor<!tf_type.resource> {tf_saved_model.bound_input = @text},
             %lost: tensor<!tf_type.resource> {tf_saved_model.bound_input = @lost}) {
  // expected-error @below {{unknown op operating on resource for global tensor: tf.AssignAddVariableOp}}
  "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  // expected-error @below {{the variable holds float32[2], not float32[3]}}
  "tf.AssignVariableOp"(%v, %y) : (tensor<!tf_type.resource>, tensor<3xf32>) -> ()
  // expected-error @below {{it writes a global tensor that is not mutable}}
  "tf.AssignVariableOp"(%c, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  scf.if %p {
    // expected-error @below {{IREE miscompiles a store inside a region}}
    "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  }
  "test.use"(%text, %lost) : (tensor<!tf_type.resource>, tensor<!tf_type.resource>) -> ()
  return
}
