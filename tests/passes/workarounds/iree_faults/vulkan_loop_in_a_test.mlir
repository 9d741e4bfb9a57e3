// A loop within the test of another becomes a shader in which a value comes from the wrong block.
// WORKAROUND: _tested_at_the_end
// TARGET: vulkan
// VALIDATOR: spirv-val
// FAULT: OpPhi's incoming basic block .* is not a predecessor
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
      %one = arith.constant 1 : index
      %last = scf.while (%n = %first) : (i32) -> i32 {
        %count = arith.index_cast %n : i32 to index
        %sum = scf.for %i = %zero to %count step %one iter_args(%total = %n) -> i32 {
          %term = memref.load %x[%i] : memref<4xi32>
          %next = arith.addi %total, %term : i32
          scf.yield %next : i32
        }
        %goes_on = arith.cmpi slt, %sum, %first : i32
        scf.condition(%goes_on) %n : i32
      } do {
      ^step(%n: i32):
        %twice = arith.addi %n, %n : i32
        scf.yield %twice : i32
      }
      memref.store %last, %y[%zero] : memref<4xi32>
      return
    }
  }
}
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = flow.dispatch @kernel::@run(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
