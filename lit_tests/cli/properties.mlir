// RUN: tf2iree opt %s --pass-pipeline='builtin.module(symbol-dce,func.func(cse))' | filecheck %s
// RUN: tf2iree opt - < %s | filecheck %s

// Properties become attributes, so symbol-dce sees that @callee is in use.
// CHECK: func.func private @callee
func.func private @callee() {
  return
}

// CHECK-LABEL: func.func @main
func.func @main(%p: tensor<i1>) -> tensor<2xcomplex<f32>> {
  // CHECK: "tf.PartitionedCall"() {config = "a, b = }>", device = "", f = @callee, unit}
  "tf.PartitionedCall"() <{config = "a, b = }>", f = @callee, unit}> {device = ""} : () -> ()
  // CHECK: "tf.IfRegion"(%{{.*}}) ({
  %0 = "tf.IfRegion"(%p) <{is_stateless = true}> ({
    // CHECK: "tf.Const"() {value = dense_resource<[[FIRST:complex_[0-9a-f]+]]> : tensor<2xcomplex<f32>>}
    %1 = "tf.Const"() <{value = dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>}> : () -> tensor<2xcomplex<f32>>
    "tf.Yield"(%1) : (tensor<2xcomplex<f32>>) -> ()
  }, {
    %1 = "tf.Const"() {value = dense<[(1.0, 0x7F800000), (0.0, -2.0)]> : tensor<2xcomplex<f32>>} : () -> tensor<2xcomplex<f32>>
    "tf.Yield"(%1) : (tensor<2xcomplex<f32>>) -> ()
  // CHECK: }) {is_stateless = true}
  }) : (tensor<i1>) -> tensor<2xcomplex<f32>>
  return %0 : tensor<2xcomplex<f32>>
}
// CHECK: [[FIRST]]: "0x100000000000803F000000400000803F00000040"
// CHECK: complex_{{.*}}: "0x100000000000803F0000807F00000000000000C0"
