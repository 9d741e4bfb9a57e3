// A constant that is returned gets a kind of memory that a variable cannot hold.
// WORKAROUND: protect-variables
// CALL: reset
// FAULT: global type mismatch
// RIGHT: [3.0, 4.0]
util.global private mutable @v = dense<[1.0, 2.0]> : tensor<2xf32>
func.func @reset() -> tensor<2xf32> {
  %start = arith.constant dense<[3.0, 4.0]> : tensor<2xf32>
  util.global.store %start, @v : tensor<2xf32>
  return %start : tensor<2xf32>
}
func.func @read() -> tensor<2xf32> {
  %value = util.global.load @v : tensor<2xf32>
  return %value : tensor<2xf32>
}
func.func @write(%x: tensor<2xf32>) {
  util.global.store %x, @v : tensor<2xf32>
  return
}
