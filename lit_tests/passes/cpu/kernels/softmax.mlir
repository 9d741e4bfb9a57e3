// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The scaling ahead of it is taken in.
// CHECK: stream.executable private @softmax_32
// CHECK: vector.shuffle
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @softmax_32
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x32xf32>
  %0 = tensor.empty(%dim) : tensor<?x32xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<?x32xf32>) outs(%0 : tensor<?x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst = arith.constant 5.000000e-01 : f32
    %3 = arith.mulf %in, %cst : f32
    linalg.yield %3 : f32
  } -> tensor<?x32xf32>
  %2 = "nn.softmax"(%1, %0) : (tensor<?x32xf32>, tensor<?x32xf32>) -> tensor<?x32xf32>
  return %2 : tensor<?x32xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @softmax_32
// WHY: select_softmax declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<2x32xf64>) -> tensor<2x32xf64> {
  %0 = tensor.empty() : tensor<2x32xf64>
  %1 = "nn.softmax"(%arg0, %0) : (tensor<2x32xf64>, tensor<2x32xf64>) -> tensor<2x32xf64>
  return %1 : tensor<2x32xf64>
}
