// The update is copied straight into the caller's buffer.
// WORKAROUND: emit_return
// FLAGS: --compile-to=stream
// FAULT: (%\w+) = stream.tensor.import [^\n]*tensor<2xf32>.*\1 as (%\w+):.*stream.cmd.copy \S+ \2\[
func.func @main(%x: tensor<2xf32>, %item: tensor<1xf32>) -> tensor<2xf32> {
  %new = tensor.insert_slice %item into %x[0] [1] [1] : tensor<1xf32> into tensor<2xf32>
  return %new : tensor<2xf32>
}
