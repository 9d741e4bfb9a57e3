// The shifted sums are written straight into the tensor that they are computed from.
// WORKAROUND: fence-updates
// CALL: main 1024xf32=1
// FAULT: \A(?!\[3\.0\])\[
// RIGHT: [3.0]
func.func @main(%x: tensor<1024xf32>) -> tensor<1xf32> {
  %ones = arith.constant dense<1.0> : tensor<1023xf32>
  %y = arith.addf %x, %x : tensor<1024xf32>
  %old = tensor.extract_slice %y[0] [1023] [1] : tensor<1024xf32> to tensor<1023xf32>
  %sums = arith.addf %old, %ones : tensor<1023xf32>
  %new = tensor.insert_slice %sums into %y[1] [1023] [1] : tensor<1023xf32> into tensor<1024xf32>
  %least = arith.constant dense<0.0> : tensor<f32>
  %most = linalg.reduce { arith.maximumf } ins(%new : tensor<1024xf32>) outs(%least : tensor<f32>) dimensions = [0]
  %result = tensor.expand_shape %most [] output_shape [1] : tensor<f32> into tensor<1xf32>
  return %result : tensor<1xf32>
}
