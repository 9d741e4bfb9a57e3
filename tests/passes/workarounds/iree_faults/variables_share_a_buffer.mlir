// Two variables that are given one value get one buffer, so an update of @a changes @b.
// WORKAROUND: protect-variables
// CALL: assign 2xf32=1,2
// CALL: update 1xf32=9
// CALL: read
// FAULT: ^\[9\.0, 4\.0\] \[9\.0, 4\.0\]$
// RIGHT: None
// RIGHT: None
// RIGHT: [9.0, 4.0] [2.0, 4.0]
util.global private mutable @a = dense<0.0> : tensor<2xf32>
util.global private mutable @b = dense<1.0> : tensor<2xf32>
func.func @assign(%x: tensor<2xf32>) {
  %twice = arith.addf %x, %x : tensor<2xf32>
  util.global.store %twice, @a : tensor<2xf32>
  util.global.store %twice, @b : tensor<2xf32>
  return
}
func.func @update(%item: tensor<1xf32>) {
  %old = util.global.load @a : tensor<2xf32>
  %new = tensor.insert_slice %item into %old[0] [1] [1] : tensor<1xf32> into tensor<2xf32>
  util.global.store %new, @a : tensor<2xf32>
  return
}
func.func @read() -> (tensor<2xf32>, tensor<2xf32>) {
  %a = util.global.load @a : tensor<2xf32>
  %b = util.global.load @b : tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}
