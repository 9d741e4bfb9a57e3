// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg --split-input-file --verify-diagnostics | filecheck %s

// Shape arithmetic launches nothing, and keeps the known sizes.
// CHECK-LABEL: func.func @flatten(%arg0: tensor<?x4x8xf32>) -> tensor<?x32xf32>
// CHECK-NOT: linalg.generic
// CHECK: tensor.collapse_shape
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @flatten(%x: tensor<?x4x8xf32>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x4x8xf32>) -> tensor<*xi32>
  %batch = "tf.GatherV2"(%shape, %zero, %zero) : (tensor<*xi32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %new = "tf.Pack"(%batch, %rest) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %y = "tf.Reshape"(%x, %new) : (tensor<?x4x8xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// Heavy ops stay whole, and so do other dialects' ops and the access to a variable.
// CHECK-LABEL: func.func @kept
// CHECK: "tf.ReadVariableOp"{{.*}} -> tensor<2x2xf32>
// CHECK: "nn.contract"{{.*}}subscripts = "mk,nk->mn"
// CHECK: math.absf
// CHECK: "tf.AssignVariableOp"
func.func @kept(%x: tensor<2x2xf32>, %v: tensor<!tf_type.resource<tensor<2x2xf32>>>) {
  %w = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<2x2xf32>>>) -> tensor<*xf32>
  %y = "tf.MatMul"(%x, %w) {transpose_b = true} : (tensor<2x2xf32>, tensor<*xf32>) -> tensor<2x2xf32>
  %z = math.absf %y : tensor<2x2xf32>
  "tf.AssignVariableOp"(%v, %z) : (tensor<!tf_type.resource<tensor<2x2xf32>>>, tensor<2x2xf32>) -> ()
  return
}

// -----

// A loop that counts needs no condition, and a size that changes becomes unknown.
// CHECK-LABEL: func.func @grow(%arg0: tensor<2xf32>) -> tensor<?xf32>
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @grow(%x: tensor<2xf32>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %end:2 = "tf.WhileRegion"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %y: tensor<*xf32>):
    %more = "tf.LessEqual"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<*xf32>):
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %twice = "tf.ConcatV2"(%y, %y, %zero) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    "tf.Yield"(%next, %twice) : (tensor<i32>, tensor<*xf32>) -> ()
  }) : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<*xf32>)
  return %end#1 : tensor<*xf32>
}

// -----

// Every op at fault is named, also one that comes after another.
func.func @refused(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{shapes do not broadcast: [2] and [3]}}
  %sum = "tf.AddV2"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  // expected-error @+1 {{no rule; add one with @tf2iree.rule("MyOp")}}
  %mine = "tf.MyOp"(%sum) : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{it has no rule for strings}}
  %text = "tf.SerializeTensor"(%mine) : (tensor<*xf32>) -> tensor<*x!tf_type.string>
  return %mine : tensor<*xf32>
}

// -----

// An assertion's text is its message, quotes and all.
// CHECK-LABEL: func.func @asserted
// CHECK: check_ok {{.*}}"assertion failed: a \22b\22 > c"
func.func @asserted(%holds: tensor<i1>) {
  %text = "tf.Const"() {value = dense<"a \"b\" > c"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  "tf.Assert"(%holds, %text) : (tensor<i1>, tensor<!tf_type.string>) -> ()
  return
}
