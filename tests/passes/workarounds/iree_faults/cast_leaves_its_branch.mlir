// The cast is folded into the pad, which then has 4 elements even if the branch is not taken.
// WORKAROUND: _is_padded_outside
// FLAGS: --compile-to=global-optimization
// FAULT: tensor\.pad .* to tensor<4xf32>.*scf\.if
func.func @main(%x: tensor<?xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %filling = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[1] high[0] {
  ^bb0(%_: index):
    tensor.yield %filling : f32
  } : tensor<?xf32> to tensor<?xf32>
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %fits = arith.cmpi eq, %size, %three : index
  %y = scf.if %fits -> tensor<4xf32> {
    %four = tensor.cast %padded : tensor<?xf32> to tensor<4xf32>
    %negated = arith.negf %four : tensor<4xf32>
    scf.yield %negated : tensor<4xf32>
  } else {
    %zeros = arith.constant dense<0.0> : tensor<4xf32>
    scf.yield %zeros : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
