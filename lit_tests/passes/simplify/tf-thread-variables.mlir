// RUN: tf2iree opt %s --pass-pipeline=tf-thread-variables --split-input-file --verify-diagnostics | filecheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @loop
// CHECK-NEXT: %[[V:.*]] = "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT: %[[WEIGHT:.*]] = "tf.ReadVariableOp"(%arg2)
// CHECK-NEXT: %[[END:.*]]:2 = "tf.WhileRegion"(%arg0, %[[V]])
// CHECK: "tf.IfRegion"
// CHECK-NEXT: "tf.Yield"(%[[WEIGHT]])
// CHECK: "tf.Yield"(%arg4)
// CHECK: "tf.Assert"
// CHECK-NEXT: "tf.AssignVariableOp"(%arg1, %[[END]]#1)
// CHECK-NEXT: return %[[END]]#1
func.func @loop(%go: tensor<i1>, %v: !handle, %weight: !handle) -> tensor<f32> {
  %0 = "tf.WhileRegion"(%go) ({
  ^bb0(%c: tensor<i1>):
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%c: tensor<i1>):
    "tf.IfRegion"(%c) ({
      %w = "tf.ReadVariableOp"(%weight) : (!handle) -> tensor<f32>
      "tf.AssignVariableOp"(%v, %w) : (!handle, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) : (tensor<i1>) -> ()
    "tf.Yield"(%c) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  "tf.Assert"(%0) : (tensor<i1>) -> ()
  %1 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @caller
// CHECK: %[[NEW:.*]] = "tf.StatefulPartitionedCall"(%{{.*}}, %arg1) {f = @set_1}
// CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %[[NEW]])
func.func @caller(%v: !handle, %x: tensor<f32>) {
  "tf.StatefulPartitionedCall"(%v, %x) {f = @set} : (!handle, tensor<f32>) -> ()
  return
}
// CHECK: @set_1(%arg0: tensor<*xf32>, %arg1: tensor<f32>) -> tensor<f32>
// CHECK-NEXT: return %arg1
func.func private @set(%v: !handle, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
  return
}

// CHECK-LABEL: @unknown_user
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.Mystery"
func.func @unknown_user(%v: !handle, %x: tensor<f32>) {
  "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
  "tf.Mystery"(%v) : (!handle) -> ()
  return
}
