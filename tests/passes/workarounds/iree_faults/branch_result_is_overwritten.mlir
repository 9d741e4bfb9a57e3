// The branch gives %y a second name, whose value changes when %y is updated.
// WORKAROUND: copy-shared-buffers
// CALL: main 2xf32=1,2 1xf32=9 1
// FAULT: ^\[9\.0, 4\.0\] \[-9\.0, -4\.0\]$
// RIGHT: [9.0, 4.0] [-2.0, -4.0]
func.func @main(%x: tensor<2xf32>, %item: tensor<1xf32>, %keeps: i1)
    -> (tensor<2xf32>, tensor<2xf32>) {
  %y = arith.addf %x, %x : tensor<2xf32>
  %chosen = scf.if %keeps -> tensor<2xf32> {
    scf.yield %y : tensor<2xf32>
  } else {
    %square = arith.mulf %x, %x : tensor<2xf32>
    scf.yield %square : tensor<2xf32>
  }
  %new = tensor.insert_slice %item into %y[0] [1] [1] : tensor<1xf32> into tensor<2xf32>
  %negative = arith.negf %chosen : tensor<2xf32>
  return %new, %negative : tensor<2xf32>, tensor<2xf32>
}
