// The kernel writes to its second operand and then reads its first, which has the same buffer.
// So 1 and 2 are not swapped.
// WORKAROUND: _separate
// CALL: main 2xf32=1,2
// FAULT: ^\[1.0, 1.0\]$
stream.executable private @kernel {
  stream.executable.export @run workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %one, %one, %one : index, index, index
  }
  builtin.module {
    func.func @run(%in: !stream.binding, %out: !stream.binding) attributes {translation_info =
        #iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline>} {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %x = stream.binding.subspan %in[%zero] : !stream.binding -> memref<2xf32>
      %y = stream.binding.subspan %out[%zero] : !stream.binding -> memref<2xf32>
      %first = memref.load %x[%zero] : memref<2xf32>
      memref.store %first, %y[%one] : memref<2xf32>
      %place = arith.fptosi %first : f32 to i32
      %at = arith.index_cast %place : i32 to index
      %second = memref.load %x[%at] : memref<2xf32>
      memref.store %second, %y[%zero] : memref<2xf32>
      return
    }
  }
}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = math.absf %x : tensor<2xf32>
  %swapped = flow.dispatch @kernel::@run(%y, %y) : (tensor<2xf32>, tensor<2xf32>) -> %y
  return %swapped : tensor<2xf32>
}
