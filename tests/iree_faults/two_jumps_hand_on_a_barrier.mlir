// The size of %hidden is computed at the first jump that hands it on, and used at the second.
// WORKAROUND: guard-carried-tensors
// WORKAROUND: stream-guard-sizes
// FAULT: does not dominate this use
func.func @main(%x: tensor<2xf32>, %first: i1, %second: i1) -> tensor<2xf32> {
  %negative = arith.negf %x : tensor<2xf32>
  %hidden = util.optimization_barrier %negative : tensor<2xf32>
  cf.cond_br %first, ^one, ^other
^one:
  %0 = util.optimization_barrier %first : i1
  cf.br ^end(%hidden : tensor<2xf32>)
^other:
  cf.cond_br %second, ^another, ^last
^another:
  %1 = util.optimization_barrier %second : i1
  cf.br ^end(%hidden : tensor<2xf32>)
^last:
  %absolute = math.absf %x : tensor<2xf32>
  cf.br ^end(%absolute : tensor<2xf32>)
^end(%chosen: tensor<2xf32>):
  %twice = arith.addf %chosen, %chosen : tensor<2xf32>
  return %twice : tensor<2xf32>
}
