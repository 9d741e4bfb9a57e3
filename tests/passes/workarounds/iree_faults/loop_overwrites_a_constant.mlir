// The constant is copied once, ahead of the loop, so each step finds the updates of those before.
// WORKAROUND: copy-shared-buffers
// CALL: main 1xf32=9 2
// FAULT: ^\[9\.0, 9\.0\]$
// RIGHT: [1.0, 9.0]
func.func @main(%item: tensor<1xf32>, %count: index) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = tensor.concat dim(0) %item, %item : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %end = scf.for %i = %zero to %count step %one iter_args(%old = %start) -> tensor<2xf32> {
    %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %new = tensor.insert_slice %item into %table[%i] [1] [1] : tensor<1xf32> into tensor<2xf32>
    %least = arith.minimumf %old, %new : tensor<2xf32>
    %next = arith.maximumf %least, %new : tensor<2xf32>
    scf.yield %next : tensor<2xf32>
  }
  return %end : tensor<2xf32>
}
