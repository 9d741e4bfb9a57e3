// RUN: tf2iree opt %s --pass-pipeline=check-iree-input --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @plain
// CHECK-NEXT: stablehlo.abs
// CHECK-NEXT: math.exp
func.func @plain(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.abs %x : tensor<2xf32>
  %1 = math.exp %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

func.func @leftovers(%x: tensor<2xf32>, %p: i1) {
  // expected-error @+1 {{the pipeline needs tf-lower-to-linalg}}
  %0 = "tf.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  scf.if %p {
    // expected-error @+1 {{the pipeline needs nn-expand-to-linalg}}
    %1 = "nn.softmax"(%0, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  }
  // expected-error @+1 {{no pass lowers it}}
  "mine.op"() : () -> ()
  return
}
