// The update is made in the variable's buffer, though the call fails before the store.
// WORKAROUND: protect-variables
// CALL: update 1xf32=7 1
// CALL: update 1xf32=9 0
// CALL: read
// FAULT: ^\[9\.0, 2\.0\]$
util.global private mutable @v = dense<[1.0, 2.0]> : tensor<2xf32>
func.func @update(%item: tensor<1xf32>, %passes: i1) -> i32 {
  %zero = arith.constant 0 : index
  %old = util.global.load @v : tensor<2xf32>
  %new = tensor.insert_slice %item into %old[0] [1] [1] : tensor<1xf32> into tensor<2xf32>
  %last = tensor.extract %new[%zero] : tensor<2xf32>
  %eight = arith.constant 8.0 : f32
  %too_large = arith.cmpf ogt, %last, %eight : f32
  %invalid = arith.constant 3 : i32
  scf.if %too_large {
    util.status.check_ok %invalid, "too large"
  }
  util.global.store %new, @v : tensor<2xf32>
  return %invalid : i32
}
func.func @read() -> tensor<2xf32> {
  %value = util.global.load @v : tensor<2xf32>
  return %value : tensor<2xf32>
}
