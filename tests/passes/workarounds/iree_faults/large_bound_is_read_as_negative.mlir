// The bound of 1278 times a size has its top bit set, and becomes the length of a vector.
// WORKAROUND: _has_misread_bound
// FAULT: operations with large vector sizes
#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<?x1278x4xf32>) -> tensor<?x2xf32> {
  %zero = arith.constant 0 : index
  %width = arith.constant 1278 : index
  %ten = arith.constant 10.0 : f32
  %images = tensor.dim %x, %zero : tensor<?x1278x4xf32>
  %count = arith.muli %width, %images : index
  %boxes = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x1278x4xf32> into tensor<?x4xf32>
  %four_rows = tensor.empty(%count) : tensor<4x?xf32>
  %columns = linalg.transpose ins(%boxes : tensor<?x4xf32>) outs(%four_rows : tensor<4x?xf32>)
      permutation = [1, 0]
  %first = tensor.extract_slice %columns[0, 0] [1, %count] [1, 1] : tensor<4x?xf32> to tensor<?xf32>
  %line = tensor.empty(%count) : tensor<?xf32>
  %tenths = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%first : tensor<?xf32>) outs(%line : tensor<?xf32>) {
  ^bb0(%element: f32, %_: f32):
    %tenth = arith.divf %element, %ten : f32
    linalg.yield %tenth : f32
  } -> tensor<?xf32>
  %two_rows = tensor.empty(%count) : tensor<2x?xf32>
  %one = tensor.insert_slice %tenths into %two_rows[0, 0] [1, %count] [1, 1]
      : tensor<?xf32> into tensor<2x?xf32>
  %both = tensor.insert_slice %tenths into %one[1, 0] [1, %count] [1, 1]
      : tensor<?xf32> into tensor<2x?xf32>
  %pairs = tensor.empty(%count) : tensor<?x2xf32>
  %y = linalg.transpose ins(%both : tensor<2x?xf32>) outs(%pairs : tensor<?x2xf32>)
      permutation = [1, 0]
  return %y : tensor<?x2xf32>
}
