// RUN: tf2iree opt %s --load-plugin %S/my_plugin.py --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='make-relu-leaky{alpha=0.5},tf-lower-to-linalg' | filecheck %s

// CHECK-LABEL: func.func @leaks
// CHECK: arith.constant {{.*}}5.000000e-01
// CHECK: arith.select
func.func @leaks(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.Relu"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @custom_op
// CHECK: math.sqrt
// CHECK-NOT: tf.SquarePlus
func.func @custom_op(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.SquarePlus"(%x) {b = 1.0 : f32} : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{integers cannot leak}}
  %0 = "tf.Relu"(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
