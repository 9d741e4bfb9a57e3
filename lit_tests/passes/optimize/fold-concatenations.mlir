// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,fold-concatenations | filecheck %s

// CHECK-LABEL: func.func @nested
// CHECK: tensor.empty({{.*}}) : tensor<?x8xf32>
// CHECK-COUNT-2: tensor.insert_slice %arg0 {{.*}} into tensor<?x8xf32>
// CHECK: tensor.extract_slice {{.*}} to tensor<?x4xf32>
// CHECK: %[[RELU:.*]] = linalg.generic
// CHECK: tensor.insert_slice %[[RELU]] {{.*}}[0, 4]
// CHECK-NOT: tensor.insert_slice
func.func @nested(%x: tensor<?x2xf32>) -> tensor<*xf32> {
  %last = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %last) : (tensor<?x2xf32>, tensor<?x2xf32>, tensor<i32>) -> tensor<*xf32>
  %1 = "tf.Relu"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.ConcatV2"(%0, %1, %last) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// The inner one lies along another axis.
// CHECK-LABEL: func.func @crossed
// CHECK-NOT: tensor.extract_slice
func.func @crossed(%x: tensor<3x2xf32>) -> tensor<*xf32> {
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %last = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %first) : (tensor<3x2xf32>, tensor<3x2xf32>, tensor<i32>) -> tensor<*xf32>
  %1 = "tf.ConcatV2"(%0, %0, %last) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
