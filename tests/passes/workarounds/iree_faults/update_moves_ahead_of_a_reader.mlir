// %early is written straight into the result. That moves the update of %y ahead of its reader.
// WORKAROUND: fence-updates
// CALL: main 2xf32=1,2 1xf32=9
// FAULT: ^\[1\.0, 9\.0\]
// RIGHT: [1.0, 2.0] [-1.0, 9.0, -9.0]
func.func @main(%x: tensor<2xf32>, %item: tensor<1xf32>) -> (tensor<2xf32>, tensor<3xf32>) {
  %negated = arith.negf %x : tensor<2xf32>
  %y = util.optimization_barrier %negated : tensor<2xf32>
  %early = arith.negf %item : tensor<1xf32>
  %read = math.absf %y : tensor<2xf32>
  %new = tensor.insert_slice %item into %y[1] [1] [1] : tensor<1xf32> into tensor<2xf32>
  %empty = tensor.empty() : tensor<3xf32>
  %front = tensor.insert_slice %new into %empty[0] [2] [1] : tensor<2xf32> into tensor<3xf32>
  %joined = tensor.insert_slice %early into %front[2] [1] [1] : tensor<1xf32> into tensor<3xf32>
  return %read, %joined : tensor<2xf32>, tensor<3xf32>
}
