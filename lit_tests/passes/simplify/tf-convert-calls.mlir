// RUN: tf2iree opt %s --pass-pipeline=tf-convert-calls --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @caller
func.func @caller(%x: tensor<2xf32>, %v: tensor<!tf_type.resource>) -> tensor<*xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  // CHECK: %[[ANY:.*]] = "tf.Identity"(%arg0) : (tensor<2xf32>) -> tensor<*xf32>
  // CHECK-NEXT: call @sum(%[[ANY]])
  %0 = "tf.PartitionedCall"(%x, %axis) {f = @sum} : (tensor<2xf32>, tensor<i32>) -> tensor<*xf32>
  // CHECK-NEXT: call @for_a_rule(%{{.*}})
  "tf.PartitionedCall"(%axis) {f = @for_a_rule} : (tensor<i32>) -> ()
  // CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg1)
  "tf.StatefulPartitionedCall"(%v) {f = @stateful} : (tensor<!tf_type.resource>) -> ()
  return %0 : tensor<*xf32>
}
// CHECK: @sum(%arg0: tensor<*xf32>)
// CHECK-NEXT: "tf.Const"
func.func private @sum(%x: tensor<*xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  %0 = "tf.Sum"(%x, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
// CHECK: @for_a_rule(%arg0: tensor<i32>)
func.func private @for_a_rule(%axis: tensor<i32>) attributes {tf._implements = "mine"} {
  return
}
func.func private @stateful(%v: tensor<!tf_type.resource>) {
  return
}
