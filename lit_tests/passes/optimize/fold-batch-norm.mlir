// RUN: tf2iree opt %s --pass-pipeline=fold-batch-norm --split-input-file | filecheck %s

// (x @ w - 1) * [2, 4] is x @ (w * [2, 4]) + [-2, -4].
// CHECK-LABEL: func.func @folded
// CHECK-DAG: dense<[-2.000000e+00, -4.000000e+00]>
// CHECK-DAG: dense<{{\[\[}}2.000000e-01, 8.000000e-01],
// CHECK: "nn.contract"
// CHECK-NOT: arith.mulf
// CHECK: arith.addf
// CHECK-NOT: arith.mulf
func.func @folded(%arg0: tensor<?x9xf32>) -> tensor<?x2xf32> {
  %cst = arith.constant dense<[2.000000e+00, 4.000000e+00]> : tensor<2xf32>
  %cst_0 = arith.constant dense<[[1.000000e-01, 2.000000e-01], [3.000000e-01, 4.000000e-01], [5.000000e-01, 6.000000e-01], [0.699999988, 8.000000e-01], [0.899999976, 1.000000e+00], [1.100000e+00, 1.200000e+00], [1.300000e+00, 1.400000e+00], [1.500000e+00, 1.600000e+00], [1.700000e+00, 1.800000e+00]]> : tensor<9x2xf32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x9xf32>
  %0 = tensor.empty(%dim) : tensor<?x2xf32>
  %1 = "nn.contract"(%arg0, %cst_0, %0) {subscripts = "mk,kn->mn"} : (tensor<?x9xf32>, tensor<9x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<?x2xf32>) outs(%0 : tensor<?x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_1 = arith.constant 1.000000e+00 : f32
    %4 = arith.subf %in, %cst_1 : f32
    linalg.yield %4 : f32
  } -> tensor<?x2xf32>
  %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%2, %cst : tensor<?x2xf32>, tensor<2xf32>) outs(%0 : tensor<?x2xf32>) {
  ^bb0(%in: f32, %in_1: f32, %out: f32):
    %4 = arith.mulf %in, %in_1 : f32
    linalg.yield %4 : f32
  } -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// -----

// The unscaled product is needed too.
// CHECK-LABEL: func.func @shared
// CHECK: arith.mulf
func.func @shared(%arg0: tensor<?x9xf32>) -> (tensor<?x2xf32>, tensor<?x2xf32>) {
  %cst = arith.constant dense<[2.000000e+00, 4.000000e+00]> : tensor<2xf32>
  %cst_0 = arith.constant dense<[[1.000000e-01, 2.000000e-01], [3.000000e-01, 4.000000e-01], [5.000000e-01, 6.000000e-01], [0.699999988, 8.000000e-01], [0.899999976, 1.000000e+00], [1.100000e+00, 1.200000e+00], [1.300000e+00, 1.400000e+00], [1.500000e+00, 1.600000e+00], [1.700000e+00, 1.800000e+00]]> : tensor<9x2xf32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x9xf32>
  %0 = tensor.empty(%dim) : tensor<?x2xf32>
  %1 = "nn.contract"(%arg0, %cst_0, %0) {subscripts = "mk,kn->mn"} : (tensor<?x9xf32>, tensor<9x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1, %cst : tensor<?x2xf32>, tensor<2xf32>) outs(%0 : tensor<?x2xf32>) {
  ^bb0(%in: f32, %in_1: f32, %out: f32):
    %3 = arith.mulf %in, %in_1 : f32
    linalg.yield %3 : f32
  } -> tensor<?x2xf32>
  return %1, %2 : tensor<?x2xf32>, tensor<?x2xf32>
}

// -----

// Sums of small integers are exact, and would not stay so.
// CHECK-LABEL: func.func @box_filter
// CHECK: arith.divf
func.func @box_filter(%arg0: tensor<?x9xf32>) -> tensor<?x2xf32> {
  %cst = arith.constant dense<1.000000e+00> : tensor<9x2xf32>
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x9xf32>
  %0 = tensor.empty(%dim) : tensor<?x2xf32>
  %1 = "nn.contract"(%arg0, %cst, %0) {subscripts = "mk,kn->mn"} : (tensor<?x9xf32>, tensor<9x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<?x2xf32>) outs(%0 : tensor<?x2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst_0 = arith.constant 9.000000e+00 : f32
    %3 = arith.divf %in, %cst_0 : f32
    linalg.yield %3 : f32
  } -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}
