// A constant and an argument that arrive in one place get lifetimes that do not agree.
// WORKAROUND: guard-carried-tensors
// CALL: main 2xf32=5,6 2
// FAULT: \Afailed
// RIGHT: [1.0, 2.0]
func.func @main(%x: tensor<2xf32>, %count: index) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a, %b = scf.for %i = %zero to %count step %one iter_args(%p = %x, %q = %table)
      -> (tensor<2xf32>, tensor<2xf32>) {
    scf.yield %q, %table : tensor<2xf32>, tensor<2xf32>
  }
  return %a : tensor<2xf32>
}
