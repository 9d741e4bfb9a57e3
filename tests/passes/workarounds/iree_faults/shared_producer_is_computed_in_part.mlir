// The squares are computed within the nest that reads every other one, though all are returned.
// WORKAROUND: fence-partial-reads
// CALL: main 4xf32=1,2,3,4
// FAULT: \A(?!\[1\.0, 4\.0, 9\.0, 16\.0\])\[1\.0,
// RIGHT: [1.0, 4.0, 9.0, 16.0] [-1.0, -9.0]
#all = affine_map<(i) -> (i)>
func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<2xf32>) {
  %four = tensor.empty() : tensor<4xf32>
  %squares = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%four : tensor<4xf32>) {
  ^bb0(%element: f32, %unused: f32):
    %square = arith.mulf %element, %element : f32
    linalg.yield %square : f32
  } -> tensor<4xf32>
  %two = tensor.empty() : tensor<2xf32>
  %some = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>, #all], iterator_types = ["parallel"]}
      ins(%squares : tensor<4xf32>) outs(%two : tensor<2xf32>) {
  ^bb0(%element: f32, %unused: f32):
    %negative = arith.negf %element : f32
    linalg.yield %negative : f32
  } -> tensor<2xf32>
  return %squares, %some : tensor<4xf32>, tensor<2xf32>
}
