// RUN: tf2iree opt %s --load-plugin %S/gated_dense.py --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline=tf-lower-to-linalg | filecheck %s

// CHECK-LABEL: func.func @emitted
// CHECK: "my.gated_dense"(%arg0, %arg1, %arg1, %{{.*}}) {sharpness = 1.000000e+00 : f32}
func.func @emitted(%x: tensor<?x3xf32>, %w: tensor<3x5xf32>) -> tensor<*xf32> {
  %y = "tf.GatedDense"(%x, %w, %w) : (tensor<?x3xf32>, tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @malformed(%x: tensor<2x5xf32>, %w: tensor<3x5xf32>) {
  // expected-error @+1 {{the input has the wrong width: 5 and 3}}
  %y = "my.gated_dense"(%x, %w, %w, %x) : (tensor<2x5xf32>, tensor<3x5xf32>, tensor<3x5xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}
