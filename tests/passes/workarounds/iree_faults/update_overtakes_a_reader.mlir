// The second batch overwrites the tensor, and does not wait for the first, which copies it.
// WORKAROUND: await-readers
// FLAGS: --compile-to=stream
// FAULT: (%\d+) = stream\.cmd\.execute [^\n]*\n\s+stream\.cmd\.copy (?:(?!timepoint\.await \1 |join max\([^)]*\1[,)]|await\(\1\)).)*stream\.cmd\.execute
func.func @main(%x: tensor<8xf32>, %a: tensor<4xf32>, %b: tensor<4xf32>)
    -> (tensor<8xf32>, tensor<8xf32>) {
  %y = arith.negf %x : tensor<8xf32>
  %minus_a = arith.negf %a : tensor<4xf32>
  %minus_b = arith.negf %b : tensor<4xf32>
  %front = util.optimization_barrier %minus_a : tensor<4xf32>
  %first = tensor.insert_slice %front into %y[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  %back = util.optimization_barrier %minus_b : tensor<4xf32>
  %second = tensor.insert_slice %back into %y[4] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %first, %second : tensor<8xf32>, tensor<8xf32>
}
