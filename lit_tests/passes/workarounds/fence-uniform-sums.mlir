// RUN: tf2iree opt %s --pass-pipeline=fence-uniform-sums | filecheck %s

#reduction = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

// CHECK-LABEL: func.func @sum_of_ones
// CHECK: util.optimization_barrier
// CHECK-NEXT: %[[FENCED:.*]] = flow.tensor.tie_shape
// CHECK-NEXT: ins(%[[FENCED]]
func.func @sum_of_ones(%x: tensor<16xf32>, %start: tensor<f32>) -> tensor<f32> {
  %ones = arith.constant dense<1.0> : tensor<16xf32>
  %total = linalg.generic #reduction ins(%ones : tensor<16xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %so_far: f32):
    %next = arith.addf %so_far, %term : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %total : tensor<f32>
}

// CHECK-LABEL: func.func @sum_of_an_argument
// CHECK-NOT: util.optimization_barrier
func.func @sum_of_an_argument(%x: tensor<16xf32>, %start: tensor<f32>) -> tensor<f32> {
  %total = linalg.generic #reduction ins(%x : tensor<16xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %so_far: f32):
    %next = arith.addf %so_far, %term : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %total : tensor<f32>
}

// CHECK-LABEL: func.func @greatest_of_ones
// CHECK-NOT: util.optimization_barrier
func.func @greatest_of_ones(%x: tensor<16xf32>, %start: tensor<f32>) -> tensor<f32> {
  %ones = arith.constant dense<1.0> : tensor<16xf32>
  %total = linalg.generic #reduction ins(%ones : tensor<16xf32>) outs(%start : tensor<f32>) {
  ^bb0(%term: f32, %so_far: f32):
    %next = arith.maximumf %so_far, %term : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %total : tensor<f32>
}
