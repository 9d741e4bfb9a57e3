// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// Several groups share a vector.
// CHECK: stream.executable private @grouped
// CHECK: vector.shuffle
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @grouped
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x9x9x16xf32>) -> tensor<1x9x9x16xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x2x16xf32>
  %0 = tensor.empty() : tensor<1x9x9x16xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 8 : i64, padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x9x9x16xf32>, tensor<3x3x2x16xf32>, tensor<1x9x9x16xf32>) -> tensor<1x9x9x16xf32>
  return %1 : tensor<1x9x9x16xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @grouped
// WHY: select_narrow_groups declined {{.*}}: its groups do not divide a vector
func.func @nearly_matches(%arg0: tensor<1x9x9x6xf32>) -> tensor<1x9x9x6xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<3x3x3x6xf32>
  %0 = tensor.empty() : tensor<1x9x9x6xf32>
  %1 = "nn.conv"(%arg0, %cst, %0) {dilations = [1, 1], groups = 2 : i64, padding = [[1, 1], [1, 1]], strides = [1, 1]} : (tensor<1x9x9x6xf32>, tensor<3x3x3x6xf32>, tensor<1x9x9x6xf32>) -> tensor<1x9x9x6xf32>
  return %1 : tensor<1x9x9x6xf32>
}
