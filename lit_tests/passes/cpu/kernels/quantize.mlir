// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx512 features=avx512vnni}' | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=neon}' --explain=all 2>&1 | filecheck %s --check-prefix=WHY

// WHY-DAG: select_quantize declined
// WHY-DAG: select_dynamic_quantize declined
// WHY-DAG: the processor cannot multiply such codes

// The first product writes the codes of the second.
// CHECK: llvm.x86.avx512.vpdpbusd.512
// CHECK-LABEL: func.func @layers
// CHECK: flow.dispatch @quantize_1x32{{.*}} -> (tensor<8x32xi8>, tensor<8x1xf32>, tensor<8x1xi32>)
// CHECK: flow.dispatch @matmul_32x32_uint8{{.*}} -> tensor<8x32xi8>
// CHECK: flow.dispatch @matmul_32x32_uint8{{.*}} -> tensor<8x32xf32>
// CHECK-NOT: {{flow.dispatch|nn\.}}
func.func @layers(%x: tensor<8x32xf32>) -> tensor<8x32xf32> {
  %codes = arith.constant dense<100> : tensor<32x32xi8>
  %scales = arith.constant dense<5.000000e-01> : tensor<1x32xf32>
  %zero = arith.constant dense<0> : tensor<1x1xi8>
  %gain = arith.constant dense<2.000000e+00> : tensor<1xf32>
  %square = tensor.empty() : tensor<32x32xf32>
  %blank = tensor.empty() : tensor<8x32xf32>
  %w = "nn.dequantize"(%codes, %scales, %zero, %square) : (tensor<32x32xi8>, tensor<1x32xf32>, tensor<1x1xi8>, tensor<32x32xf32>) -> tensor<32x32xf32>
  %0 = "nn.quantize_dynamically"(%x, %gain, %blank) {kept_axes = 1} : (tensor<8x32xf32>, tensor<1xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  %1 = "nn.contract"(%0, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x32xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  %2 = "nn.quantize"(%1, %gain, %blank) {low = -55, high = 200} : (tensor<8x32xf32>, tensor<1xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  %3 = "nn.contract"(%2, %w, %blank) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x32xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  return %3 : tensor<8x32xf32>
}
