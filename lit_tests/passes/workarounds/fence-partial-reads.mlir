// RUN: tf2iree opt %s --pass-pipeline=fence-partial-reads | filecheck %s

#window = {
  indexing_maps = [affine_map<(i, k) -> (i * 2 + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

// CHECK-LABEL: func.func @window_of_one
// CHECK: util.optimization_barrier %arg0
// CHECK-NOT: util.optimization_barrier
func.func @window_of_one(%x: tensor<8xf32>, %taps: tensor<1xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %sums = linalg.generic #window ins(%x, %taps : tensor<8xf32>, tensor<1xf32>) outs(%start : tensor<4xf32>) {
  ^bb0(%term: f32, %tap: f32, %so_far: f32):
    %next = arith.addf %so_far, %term : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  return %sums : tensor<4xf32>
}

// CHECK-LABEL: func.func @window_of_two
// CHECK-NOT: util.optimization_barrier
func.func @window_of_two(%x: tensor<8xf32>, %taps: tensor<2xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %sums = linalg.generic #window ins(%x, %taps : tensor<8xf32>, tensor<2xf32>) outs(%start : tensor<4xf32>) {
  ^bb0(%term: f32, %tap: f32, %so_far: f32):
    %next = arith.addf %so_far, %term : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  return %sums : tensor<4xf32>
}
