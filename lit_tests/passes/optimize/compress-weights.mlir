// RUN: tf2iree opt %s --pass-pipeline='compress-weights{format=int8 keep=logits}' | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='compress-weights{format=int4}' | filecheck %s --check-prefix=INT4

// CHECK-LABEL: func.func @hidden
// CHECK: %[[W:.*]] = "nn.dequantize"({{.*}} (tensor<32x64xi8>, tensor<1x64xf32>, tensor<1x1xi8>,
// CHECK: "nn.contract"(%arg0, %[[W]],
// INT4: "nn.dequantize"({{.*}} {bits = 4 : i64{{.*}} (tensor<1x32x64xi8>, tensor<1x1x64xbf16>,
func.func @hidden(%x: tensor<8x32xf32>) -> tensor<8x64xf32> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x64xf32>
  %blank = tensor.empty() : tensor<8x64xf32>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x64xf32>, tensor<8x64xf32>) -> tensor<8x64xf32> loc("model/hidden/MatMul")
  return %y : tensor<8x64xf32>
}

// CHECK-LABEL: func.func @logits
// CHECK-SAME: tf2iree.weights = "int8"
// CHECK-NOT: nn.dequantize
func.func @logits(%x: tensor<8x32xf32>) -> tensor<8x16xf32> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x16xf32>
  %blank = tensor.empty() : tensor<8x16xf32>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x16xf32>, tensor<8x16xf32>) -> tensor<8x16xf32> loc("model/logits/MatMul")
  return %y : tensor<8x16xf32>
}
