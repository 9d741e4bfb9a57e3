// RUN: tf2iree opt %s --pass-pipeline=record-ranges | filecheck %s

// CHECK: util.global private mutable @tf2iree.ranges.0
// CHECK-LABEL: func.func @tf2iree.ranges() -> tensor<4x32xf32>
// CHECK-LABEL: func.func @layer
// CHECK: arith.minimumf
// CHECK: arith.maximumf
// CHECK: util.global.store %{{.*}}, @tf2iree.ranges.0
func.func @layer(%x: tensor<8x32xf32>) -> tensor<8x64xf32> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x64xf32>
  %blank = tensor.empty() : tensor<8x64xf32>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x64xf32>, tensor<8x64xf32>) -> tensor<8x64xf32> loc("model/layer/MatMul")
  return %y : tensor<8x64xf32>
}
