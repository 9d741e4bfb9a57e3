// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The wide tensor between the two is never stored whole.
// CHECK: stream.executable private @conv_1x1_8x96_depthwise
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @conv_1x1_8x96_depthwise
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x64x64x8xf32>) -> tensor<1x64x64x96xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x96xf32>
  %cst_0 = arith.constant dense<5.000000e-01> : tensor<1x1x8x96xf32>
  %0 = tensor.empty() : tensor<1x64x64x96xf32>
  %1 = "nn.conv"(%arg0, %cst_0, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<1x64x64x8xf32>, tensor<1x1x8x96xf32>, tensor<1x64x64x96xf32>) -> tensor<1x64x64x96xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<1x64x64x96xf32>) outs(%0 : tensor<1x64x64x96xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_1 = arith.constant 0.000000e+00 : f32
    %4 = arith.maximumf %in, %cst_1 : f32
    linalg.yield %4 : f32
  } -> tensor<1x64x64x96xf32>
  %3 = "nn.depthwise"(%2, %cst, %0) {dilations = [1, 1], padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x64x64x96xf32>, tensor<3x3x96xf32>, tensor<1x64x64x96xf32>) -> tensor<1x64x64x96xf32>
  return %3 : tensor<1x64x64x96xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @conv_1x1_8x96_depthwise
// WHY: select_inverted_bottleneck declined {{.*}}: no depthwise convolution follows
func.func @nearly_matches(%arg0: tensor<1x64x64x8xf32>) -> tensor<1x64x64x96xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<1x1x8x96xf32>
  %0 = tensor.empty() : tensor<1x64x64x96xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<1x64x64x8xf32>, tensor<1x1x8x96xf32>, tensor<1x64x64x96xf32>) -> tensor<1x64x64x96xf32>
  return %1 : tensor<1x64x64x96xf32>
}
