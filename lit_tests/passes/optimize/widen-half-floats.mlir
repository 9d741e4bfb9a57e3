// RUN: tf2iree opt %s --pass-pipeline=widen-half-floats | filecheck %s

// The product is of float32, and its result is rounded as before.
// CHECK-LABEL: func.func @mixed(%arg0: tensor<8x32xf16>) -> tensor<8x64xf16>
// CHECK: arith.extf
// CHECK: "nn.contract"{{.*}} -> tensor<8x64xf32>
// CHECK: arith.truncf
// CHECK-NEXT: arith.extf
func.func @mixed(%x: tensor<8x32xf16>) -> tensor<8x64xf16> {
  %w = arith.constant dense<5.000000e-01> : tensor<32x64xf16>
  %blank = tensor.empty() : tensor<8x64xf16>
  %y = "nn.contract"(%x, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf16>, tensor<32x64xf16>, tensor<8x64xf16>) -> tensor<8x64xf16> loc("model/mixed/MatMul")
  return %y : tensor<8x64xf16>
}
