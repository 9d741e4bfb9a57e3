// The size that is aligned is 4 only in the first step, but 64 is returned for 404, not 448.
// IREE aligns the sizes and offsets of all its buffers so.
// WORKAROUND: stream-guard-sizes
// CALL: main 400
// FAULT: ^64$
func.func @main(%step: index) -> index {
  %first = arith.constant 4 : index
  %alignment = arith.constant 64 : index
  cf.br ^loop(%first : index)
^loop(%size: index):
  %aligned = util.align %size, %alignment : index
  %next = arith.addi %size, %step : index
  %goes_on = arith.cmpi slt, %size, %alignment : index
  cf.cond_br %goes_on, ^loop(%next : index), ^end
^end:
  return %aligned : index
}
