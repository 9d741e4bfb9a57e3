// The change of shape is moved ahead of its branch, so 5 elements get the room of 2 pairs.
// WORKAROUND: kept_in_branch
// CALL: main 5xf32=0
// FAULT: byte length 20 exceeds backing buffer byte length 16
#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?x2xf32>) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %exp = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<?xf32>) outs(%empty : tensor<?xf32>) {
  ^bb0(%element: f32, %_: f32):
    %power = math.exp %element : f32
    linalg.yield %power : f32
  } -> tensor<?xf32>
  %rows = arith.divui %size, %two : index
  %rest = arith.remui %size, %two : index
  %is_even = arith.cmpi eq, %rest, %zero : index
  %y = scf.if %is_even -> tensor<?x2xf32> {
    %pairs = tensor.expand_shape %exp [[0, 1]] output_shape [%rows, 2]
        : tensor<?xf32> into tensor<?x2xf32>
    scf.yield %pairs : tensor<?x2xf32>
  } else {
    %none = tensor.empty(%rows) : tensor<?x2xf32>
    scf.yield %none : tensor<?x2xf32>
  }
  return %exp, %y : tensor<?xf32>, tensor<?x2xf32>
}
