// A choice of 0 or 1 becomes a cast from a bool to an index, which has no form in SPIR-V.
// WORKAROUND: _choose_among_indices
// TARGET: vulkan
// FAULT: failed to legalize operation 'arith.index_castui'
stream.executable private @kernel {
  stream.executable.export @run workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %one, %one, %one : index, index, index
  }
  builtin.module {
    func.func @run(%in: !stream.binding, %out: !stream.binding) attributes {translation_info =
        #iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline workgroup_size = [1, 1, 1]>} {
      %zero = arith.constant 0 : index
      %x = stream.binding.subspan %in[%zero] : !stream.binding -> memref<4xi32>
      %y = stream.binding.subspan %out[%zero] : !stream.binding -> memref<4xi32>
      %first = memref.load %x[%zero] : memref<4xi32>
      %no = arith.constant 0 : i32
      %yes = arith.constant 1 : i32
      %is_set = arith.cmpi sgt, %first, %no : i32
      %choice = arith.select %is_set, %yes, %no : i32
      %at = arith.index_cast %choice : i32 to index
      memref.store %first, %y[%at] : memref<4xi32>
      return
    }
  }
}
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = flow.dispatch @kernel::@run(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
