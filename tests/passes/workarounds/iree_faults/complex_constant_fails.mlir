// A constant of complex numbers is moved into the dispatch, where LLVM cannot take it.
// WORKAROUND: constant_op
// FAULT: no known conversion for innermost element type
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %numbers = arith.constant dense_resource<numbers> : tensor<2xcomplex<f32>>
  %y = linalg.map ins(%numbers, %x : tensor<2xcomplex<f32>>, tensor<2xf32>) outs(%x : tensor<2xf32>)
      (%number: complex<f32>, %factor: f32, %_: f32) {
    %part = complex.im %number : complex<f32>
    %product = arith.mulf %part, %factor : f32
    linalg.yield %product : f32
  }
  return %y : tensor<2xf32>
}
{-# dialect_resources: {builtin: {numbers: "0x100000000000803F000000400000404000008040"}} #-}
