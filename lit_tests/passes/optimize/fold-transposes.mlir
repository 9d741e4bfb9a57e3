// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,fold-transposes | filecheck %s

// CHECK-LABEL: func.func @into_product
// CHECK-NOT: linalg.generic
// CHECK: "nn.contract"(%arg0, %arg1{{.*}}"mAk,Akn->mAn"
// CHECK-NOT: linalg.generic
func.func @into_product(%a: tensor<3x2x4xf32>, %b: tensor<2x4x5xf32>) -> tensor<*xf32> {
  %swap = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%a, %swap) : (tensor<3x2x4xf32>, tensor<3xi32>) -> tensor<*xf32>
  %1 = "tf.BatchMatMulV2"(%0, %b) : (tensor<*xf32>, tensor<2x4x5xf32>) -> tensor<*xf32>
  %2 = "tf.Transpose"(%1, %swap) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: func.func @there_and_back
// CHECK: %[[RELU:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<2x3x4xf32>)
// CHECK-NOT: linalg.generic
// CHECK: return %[[RELU]]
func.func @there_and_back(%x: tensor<2x3x4xf32>) -> tensor<*xf32> {
  %there = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %back = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %there) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<*xf32>
  %1 = "tf.Relu"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.Transpose"(%1, %back) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// Only one operand is transposed.
// CHECK-LABEL: func.func @needed
// CHECK-COUNT-2: linalg.generic
func.func @needed(%x: tensor<3x3xf32>) -> tensor<*xf32> {
  %swap = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Transpose"(%x, %swap) : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  %1 = "tf.AddV2"(%0, %x) : (tensor<*xf32>, tensor<3x3xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
