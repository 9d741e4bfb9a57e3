// RUN: tf2iree opt %s --pass-pipeline=tf-functional-control-flow-to-regions --split-input-file --verify-diagnostics | filecheck %s

func.func private @same(tensor<i32>) -> tensor<i32>
func.func private @other(tensor<i32>) -> tensor<i32>
func.func private @test(tensor<i32>) -> tensor<i1>

// CHECK-LABEL: @f
func.func @f(%x: tensor<i32>) -> tensor<i32> {
  // CHECK: %[[BOOL:.*]] = "tf.ToBool"(%arg0)
  // CHECK: %[[IF:.*]] = "tf.IfRegion"(%[[BOOL]])
  // CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg0) {f = @same}
  // CHECK: "tf.StatefulPartitionedCall"(%arg0) {f = @other}
  %0 = "tf.If"(%x, %x) {then_branch = @same, else_branch = @other} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  // CHECK: %[[CASE:.*]] = "tf.CaseRegion"(%arg0)
  // CHECK-COUNT-3: "tf.StatefulPartitionedCall"(%[[IF]])
  %1 = "tf.Case"(%x, %0) {branches = [@same, @other, @same]} : (tensor<i32>, tensor<i32>) -> tensor<i32>
  // CHECK: "tf.WhileRegion"(%[[CASE]])
  // CHECK: %[[GO:.*]] = "tf.StatefulPartitionedCall"(%arg1) {f = @test}
  // CHECK-NEXT: "tf.Yield"(%[[GO]])
  // CHECK: "tf.StatefulPartitionedCall"(%arg1) {f = @same}
  %2 = "tf.While"(%1) <{cond = @test, body = @same}> : (tensor<i32>) -> tensor<i32>
  return %2 : tensor<i32>
}
