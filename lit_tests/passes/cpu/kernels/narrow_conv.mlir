// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// One filter would leave most lanes idle, so they run along the window.
// CHECK: stream.executable private @narrow_conv
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @narrow_conv
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x9x9x16xf32>) -> tensor<1x9x9x1xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x16x1xf32>
  %0 = tensor.empty() : tensor<1x9x9x1xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x9x9x16xf32>, tensor<3x3x16x1xf32>, tensor<1x9x9x1xf32>) -> tensor<1x9x9x1xf32>
  return %1 : tensor<1x9x9x1xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @narrow_conv
// WHY: select_narrow declined {{.*}}: it is not a plain convolution with few filters
func.func @nearly_matches(%arg0: tensor<1x5x5x16xf32>) -> tensor<1x5x5x8xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x16x8xf32>
  %0 = tensor.empty() : tensor<1x5x5x8xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x5x5x16xf32>, tensor<3x3x16x8xf32>, tensor<1x5x5x8xf32>) -> tensor<1x5x5x8xf32>
  return %1 : tensor<1x5x5x8xf32>
}
