// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,fold-batch-norm --split-input-file | filecheck %s

// (x @ w - 1) * [2, 4] is x @ (w * [2, 4]) + [-2, -4].
// CHECK-LABEL: func.func @folded
// CHECK-DAG: dense<[-2.000000e+00, -4.000000e+00]>
// CHECK-DAG: dense<{{\[\[}}2.000000e-01, 8.000000e-01],
// CHECK: "nn.contract"
// CHECK-NOT: arith.mulf
// CHECK: arith.addf
// CHECK-NOT: arith.mulf
func.func @folded(%x: tensor<?x9xf32>) -> tensor<*xf32> {
  %w = "tf.Const"() {value = dense<[[0.1, 0.2], [0.3, 0.4], [0.5, 0.6], [0.7, 0.8], [0.9, 1.0], [1.1, 1.2], [1.3, 1.4], [1.5, 1.6], [1.7, 1.8]]> : tensor<9x2xf32>} : () -> tensor<9x2xf32>
  %mean = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %gain = "tf.Const"() {value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x9xf32>, tensor<9x2xf32>) -> tensor<*xf32>
  %1 = "tf.Sub"(%0, %mean) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  %2 = "tf.Mul"(%1, %gain) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

// The unscaled product is needed too.
// CHECK-LABEL: func.func @shared
// CHECK: arith.mulf
func.func @shared(%x: tensor<?x9xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %w = "tf.Const"() {value = dense<[[0.1, 0.2], [0.3, 0.4], [0.5, 0.6], [0.7, 0.8], [0.9, 1.0], [1.1, 1.2], [1.3, 1.4], [1.5, 1.6], [1.7, 1.8]]> : tensor<9x2xf32>} : () -> tensor<9x2xf32>
  %gain = "tf.Const"() {value = dense<[2.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x9xf32>, tensor<9x2xf32>) -> tensor<*xf32>
  %1 = "tf.Mul"(%0, %gain) : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

// Sums of small integers are exact, and would not stay so.
// CHECK-LABEL: func.func @box_filter
// CHECK: arith.divf
func.func @box_filter(%x: tensor<?x9xf32>) -> tensor<*xf32> {
  %w = "tf.Const"() {value = dense<1.0> : tensor<9x2xf32>} : () -> tensor<9x2xf32>
  %count = "tf.Const"() {value = dense<9.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x9xf32>, tensor<9x2xf32>) -> tensor<*xf32>
  %1 = "tf.RealDiv"(%0, %count) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
