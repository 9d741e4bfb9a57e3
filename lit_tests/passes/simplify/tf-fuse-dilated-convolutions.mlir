// RUN: tf2iree opt %s --pass-pipeline=tf-fuse-dilated-convolutions | filecheck %s

// CHECK-LABEL: func.func @image
// CHECK-NOT:     SpaceToBatchND
// CHECK:         "tf.Sub"(%arg2, %arg3)
// CHECK:         %[[PADDED:.+]] = "tf.Pad"(%arg0,
// CHECK:         %[[INPUT:.+]] = "tf.Slice"(%[[PADDED]],
// CHECK-NEXT:    %[[Y:.+]] = "tf.Conv2D"(%[[INPUT]], %arg1) {dilations = [1, 2, 3, 1], padding = "VALID"
// CHECK-NEXT:    return %[[Y]] : tensor<1x?x?x4xf32>
func.func @image(%x: tensor<1x?x?x3xf32>, %w: tensor<3x3x3x4xf32>, %paddings: tensor<2x2xi32>, %crops: tensor<2x2xi32>) -> tensor<1x?x?x4xf32> {
  %block = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %paddings) : (tensor<1x?x?x3xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<6x?x?x3xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<6x?x?x3xf32>, tensor<3x3x3x4xf32>) -> tensor<6x?x?x4xf32>
  %2 = "tf.BatchToSpaceND"(%1, %block, %crops) : (tensor<6x?x?x4xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x?x?x4xf32>
  return %2 : tensor<1x?x?x4xf32>
}

// CHECK-LABEL: func.func @sequence
// CHECK-NOT:     SpaceToBatchND
// CHECK:         "tf.ExpandDims"
// CHECK-NEXT:    "tf.Conv2D"{{.*}}dilations = [1, 1, 4, 1]
// CHECK-NEXT:    "tf.Squeeze"
// CHECK-NEXT:    return
func.func @sequence(%x: tensor<1x8x3xf32>, %w: tensor<1x2x3x4xf32>, %widths: tensor<1x2xi32>) -> tensor<*xf32> {
  %block = "tf.Const"() {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>
  %axis = "tf.Const"() {value = dense<-3> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %widths) : (tensor<1x8x3xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<*xf32>
  %1 = "tf.ExpandDims"(%0, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  %2 = "tf.Conv2D"(%1, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<1x2x3x4xf32>) -> tensor<*xf32>
  %3 = "tf.Squeeze"(%2) {squeeze_dims = [-3]} : (tensor<*xf32>) -> tensor<*xf32>
  %4 = "tf.BatchToSpaceND"(%3, %block, %widths) : (tensor<*xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<*xf32>
  return %4 : tensor<*xf32>
}

// A convolution that pads, one whose result has another use, and blocks that differ all stay.
// CHECK-LABEL: func.func @others
// CHECK-NOT:     dilations
// CHECK-COUNT-3: "tf.BatchToSpaceND"
func.func @others(%x: tensor<*xf32>, %w: tensor<*xf32>, %widths: tensor<2x2xi32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %block = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %other = "tf.Const"() {value = dense<[3, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.BatchToSpaceND"(%1, %block, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  %3 = "tf.SpaceToBatchND"(%2, %block, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  %4 = "tf.Conv2D"(%3, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %5 = "tf.BatchToSpaceND"(%4, %block, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  %6 = "tf.SpaceToBatchND"(%5, %block, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  %7 = "tf.Conv2D"(%6, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %8 = "tf.BatchToSpaceND"(%7, %other, %widths) : (tensor<*xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  return %4, %8 : tensor<*xf32>, tensor<*xf32>
}
