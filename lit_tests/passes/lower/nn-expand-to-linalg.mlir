// RUN: tf2iree opt %s --pass-pipeline=nn-expand-to-linalg | filecheck %s

// CHECK-LABEL: func.func @strided_convolution
// CHECK: tensor.pad %arg0 low[0, 1, 0] high[0, 1, 0]
// CHECK: linalg.fill
// CHECK: linalg.generic {{.*}}"parallel", "parallel", "parallel", "reduction", "reduction"]
// CHECK-NOT: nn.conv
// CHECK: "other.op"
func.func @strided_convolution(%x: tensor<2x8x3xf32>, %w: tensor<3x3x5xf32>) -> tensor<2x4x5xf32> {
  %shape = tensor.empty() : tensor<2x4x5xf32>
  %y = "nn.conv"(%x, %w, %shape) {groups = 1, strides = [2], dilations = [1], padding = [[1, 1]]}
      : (tensor<2x8x3xf32>, tensor<3x3x5xf32>, tensor<2x4x5xf32>) -> tensor<2x4x5xf32>
  "other.op"(%y) : (tensor<2x4x5xf32>) -> ()
  return %y : tensor<2x4x5xf32>
}
