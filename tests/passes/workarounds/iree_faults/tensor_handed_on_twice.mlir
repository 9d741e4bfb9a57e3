// One tensor goes to two arguments of a block, and only one of the two is returned.
// WORKAROUND: guard-carried-tensors
// FAULT: type mismatch for bb argument
func.func @main(%x: tensor<3xf32>, %count: index) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %h0 = arith.negf %x : tensor<3xf32>
  %exp = math.exp %x : tensor<3xf32>
  %abs = math.absf %x : tensor<3xf32>
  %a0 = util.optimization_barrier %exp : tensor<3xf32>
  %b0 = util.optimization_barrier %abs : tensor<3xf32>
  cf.br ^test(%zero, %h0, %a0, %b0 : index, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
^test(%i: index, %h: tensor<3xf32>, %a: tensor<3xf32>, %b: tensor<3xf32>):
  %goes_on = arith.cmpi slt, %i, %count : index
  %a1 = util.optimization_barrier %a : tensor<3xf32>
  %b1 = util.optimization_barrier %b : tensor<3xf32>
  cf.cond_br %goes_on, ^step, ^end
^step:
  %new = math.tanh %h : tensor<3xf32>
  %next = arith.addi %i, %one : index
  %copy = flow.tensor.clone %h : tensor<3xf32>
  cf.br ^test(%next, %new, %copy, %copy : index, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
^end:
  %other = arith.negf %b1 : tensor<3xf32>
  return %other, %h, %a1 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}
