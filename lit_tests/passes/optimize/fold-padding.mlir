// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,fold-padding | filecheck %s

// CHECK-LABEL: func.func @folded
// CHECK-NOT: tensor.pad
// CHECK: "nn.conv"(%arg0{{.*}}padding = {{\[\[}}1, 0], [0, 1]]
func.func @folded(%x: tensor<?x4x4x2xf32>, %w: tensor<3x3x2x5xf32>) -> tensor<*xf32> {
  %widths = "tf.Const"() {value = dense<[[0, 0], [1, 0], [0, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %widths) : (tensor<?x4x4x2xf32>, tensor<4x2xi32>) -> tensor<*xf32>
  %1 = "tf.Conv2D"(%0, %w) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<*xf32>, tensor<3x3x2x5xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// The zeros could be the maximum.
// CHECK-LABEL: func.func @may_be_negative
// CHECK: tensor.pad
func.func @may_be_negative(%x: tensor<?x4x4x2xf32>) -> tensor<*xf32> {
  %widths = "tf.Const"() {value = dense<[[0, 0], [1, 0], [0, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %widths) : (tensor<?x4x4x2xf32>, tensor<4x2xi32>) -> tensor<*xf32>
  %1 = "tf.MaxPool"(%0) {ksize = [1, 2, 2, 1], strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
