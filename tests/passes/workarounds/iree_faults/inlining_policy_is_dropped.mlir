// A `func.func` loses its inlining policy on import, so the call is gone after our passes have run.
// WORKAROUND: inline-calls
// FLAGS: --compile-to=flow
// FAULT: \Acompiled(?!.*util\.call)
func.func private @negated(%x: tensor<4xf32>) -> tensor<4xf32>
    attributes {inlining_policy = #util.inline.never} {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @negated(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = arith.addf %x, %y : tensor<4xf32>
  return %z : tensor<4xf32>
}
