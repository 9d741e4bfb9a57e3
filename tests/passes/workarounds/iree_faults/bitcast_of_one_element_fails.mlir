// The bitcast of a single element is put in a dispatch, which cannot be compiled.
// WORKAROUND: change_sign
// FAULT: op was not bufferized
func.func @main(%x: tensor<ui32>) -> tensor<ui32> {
  %signless = tensor.bitcast %x : tensor<ui32> to tensor<i32>
  %sum = arith.addi %signless, %signless : tensor<i32>
  %y = tensor.bitcast %sum : tensor<i32> to tensor<ui32>
  return %y : tensor<ui32>
}
