// RUN: tf2iree opt %s --pass-pipeline=tf-canonicalize --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @no_work
// CHECK-NEXT: %[[SUM:.*]] = "tf.Sum"(%arg0, %arg1) {keep_dims = true}
// CHECK-NEXT: %[[OTHER:.*]] = "tf.Sum"(%arg0, %arg1) {keep_dims = false}
// CHECK-NEXT: return %[[SUM]], %[[SUM]], %[[OTHER]]
func.func @no_work(%x: tensor<2xf32>, %axis: tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.StopGradient"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  %1:2 = "tf.IdentityN"(%0, %axis) : (tensor<*xf32>, tensor<i32>) -> (tensor<*xf32>, tensor<i32>)
  "tf.NoOp"() : () -> ()
  %text = "tf.StringFormat"(%x) : (tensor<2xf32>) -> tensor<!tf_type.string>
  "tf.PrintV2"(%text) : (tensor<!tf_type.string>) -> ()
  %2 = "tf.Sum"(%x, %axis) {keep_dims = true} : (tensor<2xf32>, tensor<i32>) -> tensor<*xf32>
  %3 = "tf.Sum"(%1#0, %1#1) {keep_dims = true} : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  %4 = "tf.Sum"(%x, %axis) {keep_dims = false} : (tensor<2xf32>, tensor<i32>) -> tensor<*xf32>
  return %2, %3, %4 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @equal_but_not_pure
// CHECK-COUNT-2: tf.RandomUniform
func.func @equal_but_not_pure(%shape: tensor<1xi32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  %1 = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @assertion
// CHECK-NEXT: %[[TEXT:.*]] = "tf.Const"
// CHECK-NEXT: "tf.Assert"(%arg0, %[[TEXT]]) :
func.func @assertion(%ok: tensor<i1>, %x: tensor<f32>) {
  %text = "tf.Const"() {value = dense<"too large"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  "tf.Assert"(%ok, %text, %x) : (tensor<i1>, tensor<!tf_type.string>, tensor<f32>) -> ()
  return
}

// CHECK-LABEL: @constant_branch
// CHECK-NEXT: "tf.Neg"(%arg0)
// CHECK-NEXT: return
func.func @constant_branch(%x: tensor<f32>) -> tensor<f32> {
  %out_of_range = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.CaseRegion"(%out_of_range) ({
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }, {
    %1 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @invariant
// CHECK-NEXT: "tf.WhileRegion"(%arg0)
// CHECK: "tf.LogicalAnd"(%arg2, %arg1)
func.func @invariant(%go: tensor<i1>, %weight: tensor<i1>) -> tensor<i1> {
  %0:2 = "tf.WhileRegion"(%go, %weight) ({
  ^bb0(%c: tensor<i1>, %w: tensor<i1>):
    "tf.Yield"(%c, %c, %w) : (tensor<i1>, tensor<i1>, tensor<i1>) -> ()
  }, {
  ^bb0(%c: tensor<i1>, %w: tensor<i1>):
    %1 = "tf.LogicalAnd"(%c, %w) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %2 = "tf.Identity"(%w) : (tensor<i1>) -> tensor<i1>
    "tf.Yield"(%1, %2) : (tensor<i1>, tensor<i1>) -> ()
  }) : (tensor<i1>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
  return %0#0 : tensor<i1>
}
