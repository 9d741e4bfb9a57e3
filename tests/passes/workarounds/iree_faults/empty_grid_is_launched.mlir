// The count of workgroups follows the size, and no branch guards the launch against a count of 0.
// WORKAROUND: cuda-skip-empty-grids
// TARGET: cuda
// FLAGS: --compile-to=hal
// FAULT: util\.func public @main(?:(?!scf\.if|cf\.cond_br).)*workgroups\(\[%\d
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
