// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// The whole loop is one kernel.
// CHECK: stream.executable private @recurrence
// CHECK: vector.fma
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @recurrence
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<5x2x8xf32>, %arg1: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<8x8xf32>
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg2 = %c0 to %c5 step %c1 iter_args(%arg3 = %arg1) -> (tensor<2x8xf32>) {
    %1 = tensor.empty() : tensor<2x8xf32>
    %2 = "nn.contract"(%arg3, %cst, %1) {subscripts = "mk,kn->mn"} : (tensor<2x8xf32>, tensor<8x8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
    %extracted_slice = tensor.extract_slice %arg0[%arg2, 0, 0] [1, 2, 8] [1, 1, 1] : tensor<5x2x8xf32> to tensor<1x2x8xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x2x8xf32> into tensor<2x8xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%2, %collapsed : tensor<2x8xf32>, tensor<2x8xf32>) outs(%1 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %4 = arith.addf %in, %in_0 : f32
      linalg.yield %4 : f32
    } -> tensor<2x8xf32>
    scf.yield %3 : tensor<2x8xf32>
  }
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @recurrence
// WHY: select_recurrence declined {{.*}}: it has linalg.fill
func.func @nearly_matches(%arg0: tensor<5x2x8xf32>, %arg1: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %cst = arith.constant dense<5.000000e-01> : tensor<8x8xf32>
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %arg2 = %c0 to %c5 step %c1 iter_args(%arg3 = %arg1) -> (tensor<2x8xf32>) {
    %1 = tensor.empty() : tensor<2x8xf32>
    %2 = "nn.contract"(%arg3, %cst, %1) {subscripts = "mk,kn->mn"} : (tensor<2x8xf32>, tensor<8x8xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
    %extracted_slice = tensor.extract_slice %arg0[%arg2, 0, 0] [1, 2, 8] [1, 1, 1] : tensor<5x2x8xf32> to tensor<1x2x8xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x2x8xf32> into tensor<2x8xf32>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%2, %collapsed : tensor<2x8xf32>, tensor<2x8xf32>) outs(%1 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %8 = arith.addf %in, %in_2 : f32
      linalg.yield %8 : f32
    } -> tensor<2x8xf32>
    %cst_0 = arith.constant 0.000000e+00 : f32
    %4 = tensor.empty() : tensor<2xf32>
    %5 = linalg.fill ins(%cst_0 : f32) outs(%4 : tensor<2xf32>) -> tensor<2xf32>
    %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%3 : tensor<2x8xf32>) outs(%5 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %8 = arith.addf %in, %out : f32
      linalg.yield %8 : f32
    } -> tensor<2xf32>
    %expanded = tensor.expand_shape %6 [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
    %collapsed_1 = tensor.collapse_shape %expanded [[0, 1]] : tensor<2x1xf32> into tensor<2xf32>
    %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%3, %collapsed_1 : tensor<2x8xf32>, tensor<2xf32>) outs(%1 : tensor<2x8xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %8 = arith.divf %in, %in_2 : f32
      linalg.yield %8 : f32
    } -> tensor<2x8xf32>
    scf.yield %7 : tensor<2x8xf32>
  }
  return %0 : tensor<2x8xf32>
}
