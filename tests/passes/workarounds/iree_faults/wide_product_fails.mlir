// The upper half of a product cannot be lowered on vectors of rank 2.
// WORKAROUND: _high_product
// FAULT: failed to legalize operation 'arith.mului_extended'
func.func @main(%x: tensor<64x64xi32>, %y: tensor<64x64xi32>) -> tensor<64x64xi32> {
  %z = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<64x64xi32>) outs(%y : tensor<64x64xi32>) {
  ^bb0(%a: i32, %b: i32):
    %low, %high = arith.mului_extended %a, %b : i32
    linalg.yield %high : i32
  } -> tensor<64x64xi32>
  return %z : tensor<64x64xi32>
}
