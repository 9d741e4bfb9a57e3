// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The lanes run along the channels.
// CHECK: stream.executable private @depthwise
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @depthwise
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x9x9x16xf32>) -> tensor<1x9x9x16xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x16xf32>
  %0 = tensor.empty() : tensor<1x9x9x16xf32>
  %1 = "nn.depthwise"(%arg0, %cst, %0) {dilations = [1, 1], padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x9x9x16xf32>, tensor<3x3x16xf32>, tensor<1x9x9x16xf32>) -> tensor<1x9x9x16xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<1x9x9x16xf32>) outs(%0 : tensor<1x9x9x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_0 = arith.constant 0.000000e+00 : f32
    %3 = arith.maximumf %in, %cst_0 : f32
    linalg.yield %3 : f32
  } -> tensor<1x9x9x16xf32>
  return %2 : tensor<1x9x9x16xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @depthwise
// WHY: select_channelwise declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<1x4x4x2xf16>, %arg1: tensor<3x3x1x2xf16>) -> tensor<1x4x4x2xf16> {
  %collapsed = tensor.collapse_shape %arg1 [[0], [1], [2, 3]] : tensor<3x3x1x2xf16> into tensor<3x3x2xf16>
  %0 = tensor.empty() : tensor<1x4x4x2xf16>
  %1 = "nn.depthwise"(%arg0, %collapsed, %0) {dilations = [1, 1], padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x4x4x2xf16>, tensor<3x3x2xf16>, tensor<1x4x4x2xf16>) -> tensor<1x4x4x2xf16>
  return %1 : tensor<1x4x4x2xf16>
}
