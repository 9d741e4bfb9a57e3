// An update of a variable's value is made in its buffer, though nothing is stored.
// WORKAROUND: protect-variables
// CALL: assign 2xf32=1,2
// CALL: updated 1xf32=9
// CALL: read
// FAULT: \n\[9\.0, 4\.0\]\Z
// RIGHT: None
// RIGHT: [9.0, 4.0]
// RIGHT: [2.0, 4.0]
util.global private mutable @v = dense<0.0> : tensor<2xf32>
func.func @assign(%x: tensor<2xf32>) {
  %twice = arith.addf %x, %x : tensor<2xf32>
  util.global.store %twice, @v : tensor<2xf32>
  return
}
func.func @updated(%item: tensor<1xf32>) -> tensor<2xf32> {
  %old = util.global.load @v : tensor<2xf32>
  %new = tensor.insert_slice %item into %old[0] [1] [1] : tensor<1xf32> into tensor<2xf32>
  return %new : tensor<2xf32>
}
func.func @read() -> tensor<2xf32> {
  %value = util.global.load @v : tensor<2xf32>
  return %value : tensor<2xf32>
}
