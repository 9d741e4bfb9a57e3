// Three temporaries of unknown size lie side by side, though the first is dead before the third.
// WORKAROUND: plan-cpu-buffers
// FLAGS: --compile-to=stream
// FAULT: arith\.addi.*arith\.addi[^\n]*\n[^\n]*alloca[^\n]*transient
func.func @main(%x: tensor<?x8xf32>, %w: tensor<8x16xf32>, %v: tensor<16x32xf32>,
    %u: tensor<32x4xf32>, %t: tensor<4x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %ea = flow.tensor.splat %zero : tensor<?x16xf32>{%n}
  %eb = flow.tensor.splat %zero : tensor<?x32xf32>{%n}
  %ec = flow.tensor.splat %zero : tensor<?x4xf32>{%n}
  %a = linalg.matmul ins(%x, %w : tensor<?x8xf32>, tensor<8x16xf32>)
      outs(%ea : tensor<?x16xf32>) -> tensor<?x16xf32>
  %b = linalg.matmul ins(%a, %v : tensor<?x16xf32>, tensor<16x32xf32>)
      outs(%eb : tensor<?x32xf32>) -> tensor<?x32xf32>
  %c = linalg.matmul ins(%b, %u : tensor<?x32xf32>, tensor<32x4xf32>)
      outs(%ec : tensor<?x4xf32>) -> tensor<?x4xf32>
  %d = linalg.matmul ins(%c, %t : tensor<?x4xf32>, tensor<4x4xf32>)
      outs(%ec : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %d : tensor<?x4xf32>
}
