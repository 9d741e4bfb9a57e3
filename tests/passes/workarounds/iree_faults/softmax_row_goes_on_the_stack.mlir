// IREE keeps a whole row on the stack, if there is one row and its length is unknown.
// WORKAROUND: is_one_open_row
// FAULT: \Afailed.*stack allocation
func.func @main(%x: tensor<1x?xf32>) -> tensor<1x?xf32> {
  %one = arith.constant 1 : index
  %length = tensor.dim %x, %one : tensor<1x?xf32>
  %blank = tensor.empty(%length) : tensor<1x?xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<1x?xf32>) outs(%blank : tensor<1x?xf32>) -> tensor<1x?xf32>
  return %y : tensor<1x?xf32>
}
