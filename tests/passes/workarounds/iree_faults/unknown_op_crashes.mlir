// A leftover op crashes the compiler.
// WORKAROUND: check-iree-input
// FAULT: \Acrashed
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
