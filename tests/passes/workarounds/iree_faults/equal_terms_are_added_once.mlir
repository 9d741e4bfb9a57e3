// The term is a scalar, and is added once for each vector of the loop.
// WORKAROUND: fence-uniform-sums
// CALL: main 1x64xf32=5 1xf32=0
// FAULT: \A(?!\[64\.0\])\[
// RIGHT: [64.0]
#all = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<?x64xf32>, %zeros: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : tensor<?x64xf32>
  %one = arith.constant 1.0 : f32
  %blank = tensor.empty(%rows) : tensor<?x64xf32>
  %ones = linalg.fill ins(%one : f32) outs(%blank : tensor<?x64xf32>) -> tensor<?x64xf32>
  %sums = linalg.generic {
    indexing_maps = [#all, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]
  } ins(%ones : tensor<?x64xf32>) outs(%zeros : tensor<?xf32>) {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<?xf32>
  return %sums : tensor<?xf32>
}
