// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// A comparison and a select, which skip NaN as TensorFlow does.
// CHECK: stream.executable private @max_pool
// CHECK: arith.cmpf olt
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @max_pool
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<1x8x8x16xf32>) -> tensor<1x4x4x16xf32> {
  %0 = tensor.empty() : tensor<1x4x4x16xf32>
  %1 = "nn.pool"(%arg0, %0) {dilations = [1, 1], extents = [2, 2], kind = "max", padding = [[0, 0], [0, 0]], strides = [2, 2]} : (tensor<1x8x8x16xf32>, tensor<1x4x4x16xf32>) -> tensor<1x4x4x16xf32>
  return %1 : tensor<1x4x4x16xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @max_pool
// WHY: select_channelwise declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<1x8x8x16xi8>) -> tensor<1x4x4x16xi8> {
  %0 = tensor.empty() : tensor<1x4x4x16xi8>
  %1 = "nn.pool"(%arg0, %0) {dilations = [1, 1], extents = [2, 2], kind = "max", padding = [[0, 0], [0, 0]], strides = [2, 2]} : (tensor<1x8x8x16xi8>, tensor<1x4x4x16xi8>) -> tensor<1x4x4x16xi8>
  return %1 : tensor<1x4x4x16xi8>
}
