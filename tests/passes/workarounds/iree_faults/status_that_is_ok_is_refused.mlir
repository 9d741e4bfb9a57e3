// A check of a status that is known to be 0 cannot be compiled.
// WORKAROUND: fail_unless
// FAULT: status is 0; expected to not be OK
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %holds = arith.cmpi sge, %size, %zero : index
  %ok = arith.constant 0 : i32
  %invalid = arith.constant 3 : i32
  %status = arith.select %holds, %ok, %invalid : i32
  util.status.check_ok %status, "the size is negative"
  return %x : tensor<?xf32>
}
