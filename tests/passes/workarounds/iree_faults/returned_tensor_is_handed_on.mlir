// %y is returned and also handed on, and gets another kind of memory than the block's argument.
// WORKAROUND: copy-jump-operands
// CALL: main 1xf32=2 1
// FAULT: type mismatch for bb argument
// RIGHT: [-2.0] [2.0]
func.func @main(%x: tensor<1xf32>, %count: index) -> (tensor<1xf32>, tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = math.absf %x : tensor<1xf32>
  cf.br ^test(%zero, %start : index, tensor<1xf32>)
^test(%i: index, %y: tensor<1xf32>):
  %goes_on = arith.cmpi slt, %i, %count : index
  cf.cond_br %goes_on, ^step, ^end
^step:
  %next = arith.addi %i, %one : index
  %negated = arith.negf %y : tensor<1xf32>
  cf.br ^test(%next, %negated : index, tensor<1xf32>)
^end:
  %twice = tensor.concat dim(0) %y, %y : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %is_zero = arith.cmpi eq, %count, %zero : index
  cf.cond_br %is_zero, ^long, ^other
^long:
  %long = tensor.cast %twice : tensor<2xf32> to tensor<?xf32>
  cf.br ^join(%long : tensor<?xf32>)
^other:
  %is_one = arith.cmpi eq, %count, %one : index
  cf.cond_br %is_one, ^short, ^squared
^short:
  %short = tensor.cast %y : tensor<1xf32> to tensor<?xf32>
  cf.br ^join(%short : tensor<?xf32>)
^squared:
  %squares = arith.mulf %twice, %twice : tensor<2xf32>
  %squared = tensor.cast %squares : tensor<2xf32> to tensor<?xf32>
  cf.br ^join(%squared : tensor<?xf32>)
^join(%chosen: tensor<?xf32>):
  %magnitude = math.absf %chosen : tensor<?xf32>
  return %y, %magnitude : tensor<1xf32>, tensor<?xf32>
}
