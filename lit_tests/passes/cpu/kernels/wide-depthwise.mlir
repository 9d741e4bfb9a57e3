// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The window leaves nine positions, whose sums stay in registers.
// CHECK: stream.executable private @wide_depthwise_9x8
// CHECK-COUNT-9: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK: flow.dispatch @wide_depthwise_9x8
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%x: tensor<1x12x12x8xf32>, %w: tensor<10x10x8xf32>) -> tensor<1x3x3x8xf32> {
  %0 = tensor.empty() : tensor<1x3x3x8xf32>
  %1 = "nn.depthwise"(%x, %w, %0) {dilations = [1, 1], padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<1x12x12x8xf32>, tensor<10x10x8xf32>, tensor<1x3x3x8xf32>) -> tensor<1x3x3x8xf32>
  return %1 : tensor<1x3x3x8xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK: flow.dispatch @depthwise_3x3
// WHY: select_wide_depthwise declined {{.*}}: its window is small
func.func @nearly_matches(%x: tensor<1x12x12x8xf32>, %w: tensor<3x3x8xf32>) -> tensor<1x10x10x8xf32> {
  %0 = tensor.empty() : tensor<1x10x10x8xf32>
  %1 = "nn.depthwise"(%x, %w, %0) {dilations = [1, 1], padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<1x12x12x8xf32>, tensor<3x3x8xf32>, tensor<1x10x10x8xf32>) -> tensor<1x10x10x8xf32>
  return %1 : tensor<1x10x10x8xf32>
}
