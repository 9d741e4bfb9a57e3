// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The padding is read from a row of zeros, and not copied.
// CHECK: stream.executable private @conv_3x3
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @conv_3x3
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x9x9x8xf32>) -> tensor<1x5x5x16xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x8x16xf32>
  %0 = tensor.empty() : tensor<1x5x5x16xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[1, 1], [1, 1]], strides = [2, 2]} : (tensor<1x9x9x8xf32>, tensor<3x3x8x16xf32>, tensor<1x5x5x16xf32>) -> tensor<1x5x5x16xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<1x5x5x16xf32>) outs(%0 : tensor<1x5x5x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_0 = arith.constant 0.000000e+00 : f32
    %3 = arith.maximumf %in, %cst_0 : f32
    linalg.yield %3 : f32
  } -> tensor<1x5x5x16xf32>
  return %2 : tensor<1x5x5x16xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @conv_3x3
// WHY: select_convolution declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<1x4x4x2xi32>, %arg1: tensor<1x1x2x3xi32>) -> tensor<1x4x4x3xi32> {
  %0 = tensor.empty() : tensor<1x4x4x3xi32>
  %1 = "nn.conv"(%arg0, %arg1, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<1x4x4x2xi32>, tensor<1x1x2x3xi32>, tensor<1x4x4x3xi32>) -> tensor<1x4x4x3xi32>
  return %1 : tensor<1x4x4x3xi32>
}
