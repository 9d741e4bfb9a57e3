// The copy of a second result is a new run of the dispatch, of which the first result is taken.
// WORKAROUND: guard-generated-tensors
// CALL: main 3
// FAULT: ^3 3$
// RIGHT: 3 6
#scalar = affine_map<() -> ()>
#both = {indexing_maps = [#scalar, #scalar], iterator_types = []}
util.global private mutable @v = dense<0> : tensor<i32>
func.func @main(%count: i32) -> (tensor<i32>, tensor<i32>) {
  %blank = tensor.empty() : tensor<i32>
  %once, %twice = linalg.generic #both outs(%blank, %blank : tensor<i32>, tensor<i32>) {
  ^bb0(%first: i32, %second: i32):
    %sum = arith.addi %count, %count : i32
    linalg.yield %count, %sum : i32, i32
  } -> (tensor<i32>, tensor<i32>)
  util.global.store %twice, @v : tensor<i32>
  return %once, %twice : tensor<i32>, tensor<i32>
}
func.func @read() -> tensor<i32> {
  %value = util.global.load @v : tensor<i32>
  return %value : tensor<i32>
}
