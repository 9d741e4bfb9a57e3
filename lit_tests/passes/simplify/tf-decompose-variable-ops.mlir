// RUN: tf2iree opt %s --pass-pipeline=tf-decompose-variable-ops --split-input-file --verify-diagnostics | filecheck %s

!handle = tensor<!tf_type.resource<tensor<4x3xf32>>>

// CHECK-LABEL: @add
// CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: %[[NEW:.*]] = "tf.AddN"(%[[OLD]], %arg1)
// CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %[[NEW]])
func.func @add(%v: !handle, %x: tensor<4x3xf32>) {
  "tf.AssignAddVariableOp"(%v, %x) : (!handle, tensor<4x3xf32>) -> ()
  return
}

// CHECK-LABEL: @rows
// CHECK: "tf.GatherV2"
// CHECK: "tf.TensorScatterSub"
// CHECK-NEXT: "tf.AssignVariableOp"
func.func @rows(%v: !handle, %i: tensor<2xi32>) {
  %0 = "tf.ResourceGather"(%v, %i) : (!handle, tensor<2xi32>) -> tensor<2x3xf32>
  "tf.ResourceScatterSub"(%v, %i, %0) : (!handle, tensor<2xi32>, tensor<2x3xf32>) -> ()
  return
}

// Only indices that may repeat need a loop.
// CHECK-LABEL: @sparse_step
// CHECK: "tf.WhileRegion"
// CHECK-COUNT-2: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.Unique"
// CHECK-NOT: "tf.WhileRegion"
// CHECK-COUNT-2: "tf.AssignVariableOp"
func.func @sparse_step(%v: !handle, %slot: !handle, %lr: tensor<f32>, %g: tensor<?x3xf32>, %i: tensor<?xi32>) {
  "tf.ResourceSparseApplyAdagrad"(%v, %slot, %lr, %g, %i) : (!handle, !handle, tensor<f32>, tensor<?x3xf32>, tensor<?xi32>) -> ()
  %u:2 = "tf.Unique"(%i) : (tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>)
  "tf.ResourceSparseApplyAdagrad"(%v, %slot, %lr, %g, %u#0) : (!handle, !handle, tensor<f32>, tensor<?x3xf32>, tensor<?xi32>) -> ()
  return
}

// CHECK-LABEL: @strings
// CHECK-NEXT: "tf.ReadVariableOp"
// CHECK: "tf.GatherV2"
func.func @strings(%v: tensor<!tf_type.resource>, %i: tensor<2xi32>) -> tensor<2x!tf_type.string> {
  %0 = "tf.ResourceGather"(%v, %i) : (tensor<!tf_type.resource>, tensor<2xi32>) -> tensor<2x!tf_type.string>
  return %0 : tensor<2x!tf_type.string>
}
