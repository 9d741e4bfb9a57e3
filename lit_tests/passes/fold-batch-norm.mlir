// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,fold-batch-norm --split-input-file | filecheck %s

// (x @ w - 1) * [2, 4] is x @ (w * [2, 4]) + [-2, -4].
// CHECK-LABEL: func.func @folded
// CHECK-DAG: dense<[-2.000000e+00, -4.000000e+00]>
// CHECK-DAG: dense<{{\[\[}}6.000000e+00, 2.000000e+01]]>
// CHECK: "nn.contract"
// CHECK-NOT: arith.mulf
// CHECK: arith.addf
// CHECK-NOT: arith.mulf
func.func @folded(%x: tensor<?x1xf32>) -> tensor<*xf32> {
  %w = "tf.Const"() {value = dense<[[3.0, 5.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %mean = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %gain = "tf.Const"() {value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x1xf32>, tensor<1x2xf32>) -> tensor<*xf32>
  %1 = "tf.Sub"(%0, %mean) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  %2 = "tf.Mul"(%1, %gain) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

// The unscaled product is needed too.
// CHECK-LABEL: func.func @shared
// CHECK: arith.mulf
func.func @shared(%x: tensor<?x1xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %w = "tf.Const"() {value = dense<[[3.0, 5.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %gain = "tf.Const"() {value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x1xf32>, tensor<1x2xf32>) -> tensor<*xf32>
  %1 = "tf.Mul"(%0, %gain) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}
