// RUN: tf2iree opt %s --pass-pipeline=quantize-activations --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// Without calibration, each row finds its own range.
// CHECK-LABEL: func.func @wide
// CHECK: %[[X:.*]] = "nn.quantize_dynamically"(%arg0, {{.*}} {kept_axes = 1 : i64, steps = 255 : i64}
// CHECK: "nn.contract"(%[[X]],
func.func @wide(%x: tensor<8x32xf32>) -> tensor<8x64xf32> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x64xf32>
  %blank = tensor.empty() : tensor<8x64xf32>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x64xf32>, tensor<8x64xf32>) -> tensor<8x64xf32> loc("model/wide/MatMul")
  return %y : tensor<8x64xf32>
}

// CHECK-LABEL: func.func @narrow
// CHECK-NOT: nn.quantize
// WHY: it has few columns
func.func @narrow(%x: tensor<8x32xf32>) -> tensor<8x16xf32> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x16xf32>
  %blank = tensor.empty() : tensor<8x16xf32>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x16xf32>, tensor<8x16xf32>) -> tensor<8x16xf32> loc("model/narrow/MatMul")
  return %y : tensor<8x16xf32>
}
