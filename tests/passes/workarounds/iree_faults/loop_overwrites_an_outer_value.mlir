// Each step updates %y in place, and so sees the updates of the steps before it.
// WORKAROUND: copy-shared-buffers
// CALL: main 2xf32=1,2 1xf32=0 2
// FAULT: ^\[1\.0, 6\.0\]$
// RIGHT: [3.0, 6.0]
func.func @main(%x: tensor<2xf32>, %item: tensor<1xf32>, %count: index) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %y = arith.addf %x, %x : tensor<2xf32>
  %total = scf.for %i = %zero to %count step %one iter_args(%sum = %x) -> tensor<2xf32> {
    %new = tensor.insert_slice %item into %y[%i] [1] [1] : tensor<1xf32> into tensor<2xf32>
    %next = arith.addf %sum, %new : tensor<2xf32>
    scf.yield %next : tensor<2xf32>
  }
  return %total : tensor<2xf32>
}
