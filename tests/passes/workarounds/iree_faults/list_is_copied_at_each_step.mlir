// The loop writes 4 bytes of the list, and first copies all its 4,000.
// WORKAROUND: guard-carried-tensors
// FLAGS: --compile-to=stream
// FAULT: cf.cond_br.*stream.cmd.copy[^\n]*\n *stream.cmd.copy \S+ \S+ %c4 .*cf.br
func.func @main(%x: tensor<1000xf32>, %item: tensor<1xf32>, %count: index) -> tensor<1000xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = arith.negf %x : tensor<1000xf32>
  cf.br ^test(%zero, %start : index, tensor<1000xf32>)
^test(%i: index, %list: tensor<1000xf32>):
  %goes_on = arith.cmpi slt, %i, %count : index
  cf.cond_br %goes_on, ^step, ^end
^step:
  %new = tensor.insert_slice %item into %list[%i] [1] [1] : tensor<1xf32> into tensor<1000xf32>
  %next = arith.addi %i, %one : index
  cf.br ^test(%next, %new : index, tensor<1000xf32>)
^end:
  return %list : tensor<1000xf32>
}
