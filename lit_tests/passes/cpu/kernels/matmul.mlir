// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// A product and its ReLU are one kernel, of fused multiply-adds.
// CHECK: stream.executable private @matmul_16x24
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @matmul_16x24
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<?x16xf32>) -> tensor<?x24xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<16x24xf32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x16xf32>
  %0 = tensor.empty(%dim) : tensor<?x24xf32>
  %1 = "nn.contract"(%arg0, %cst, %0) {subscripts = "mk,kn->mn"} : (tensor<?x16xf32>, tensor<16x24xf32>, tensor<?x24xf32>) -> tensor<?x24xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<?x24xf32>) outs(%0 : tensor<?x24xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_0 = arith.constant 0.000000e+00 : f32
    %3 = arith.maximumf %in, %cst_0 : f32
    linalg.yield %3 : f32
  } -> tensor<?x24xf32>
  return %2 : tensor<?x24xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @matmul_16x24
// WHY: select_contraction declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<4x4xf64>) -> tensor<4x4xf64> {
  %0 = tensor.empty() : tensor<4x4xf64>
  %1 = "nn.contract"(%arg0, %arg0, %0) {subscripts = "mk,kn->mn"} : (tensor<4x4xf64>, tensor<4x4xf64>, tensor<4x4xf64>) -> tensor<4x4xf64>
  return %1 : tensor<4x4xf64>
}
