// The bytes of a word are widened with their signs, yet -1 comes out as 255.
// WORKAROUND: _in_plain_arithmetic
// CALL: main 4xi32=-1
// FAULT: ^\[255, 
stream.executable private @kernel {
  stream.executable.export @run workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %one, %one, %one : index, index, index
  }
  builtin.module {
    func.func @run(%in: !stream.binding, %out: !stream.binding) attributes {translation_info =
        #iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline>} {
      %zero = arith.constant 0 : index
      %x = stream.binding.subspan %in[%zero] : !stream.binding -> memref<4xi32>
      %y = stream.binding.subspan %out[%zero] : !stream.binding -> memref<16xi32>
      %words = vector.load %x[%zero] : memref<4xi32>, vector<4xi32>
      %bytes = vector.bitcast %words : vector<4xi32> to vector<16xi8>
      %wide = arith.extsi %bytes : vector<16xi8> to vector<16xi32>
      vector.store %wide, %y[%zero] : memref<16xi32>, vector<16xi32>
      return
    }
  }
}
func.func @main(%x: tensor<4xi32>) -> tensor<16xi32> {
  %y = flow.dispatch @kernel::@run(%x) : (tensor<4xi32>) -> tensor<16xi32>
  return %y : tensor<16xi32>
}
