// The two updates become one, whose offset is the sum of theirs.
// WORKAROUND: fence-adjacent-fills
// CALL: main 4xf32=1,2,3,4
// FAULT: invalid Write access range
// RIGHT: [-1.0, 7.0, 7.0, -4.0]
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %seven = arith.constant dense<7.0> : tensor<1xf32>
  %y = arith.negf %x : tensor<4xf32>
  %first = tensor.insert_slice %seven into %y[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %second = tensor.insert_slice %seven into %first[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %second : tensor<4xf32>
}
