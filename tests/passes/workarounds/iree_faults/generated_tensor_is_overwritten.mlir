// The copy of the range is a second run of its dispatch, which is merged with the first.
// WORKAROUND: guard-generated-tensors
// CALL: main 3 1xi32=9
// FAULT: ^\[9, 1, 2\] 
// RIGHT: [0, 1, 2] [9, 1, 2]
#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
func.func @main(%count: index, %item: tensor<1xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %blank = tensor.empty(%count) : tensor<?xi32>
  %range = linalg.generic #each outs(%blank : tensor<?xi32>) {
  ^bb0(%out: i32):
    %index = linalg.index 0 : index
    %number = arith.index_cast %index : index to i32
    linalg.yield %number : i32
  } -> tensor<?xi32>
  %new = tensor.insert_slice %item into %range[0] [1] [1] : tensor<1xi32> into tensor<?xi32>
  return %range, %new : tensor<?xi32>, tensor<?xi32>
}
