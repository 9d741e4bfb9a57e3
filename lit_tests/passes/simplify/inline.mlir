// RUN: tf2iree opt %s --pass-pipeline=inline --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @with_tf_ops
// CHECK-NEXT: "tf.Abs"(%arg0)
func.func @with_tf_ops(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @abs(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @abs(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// The native pass also erases the callee.
// CHECK-LABEL: @without
// CHECK-NEXT: math.absf %arg0
// CHECK-NOT: @abs
func.func @without(%x: f32) -> f32 {
  %0 = call @abs(%x) : (f32) -> f32
  return %0 : f32
}
func.func private @abs(%x: f32) -> f32 {
  %0 = math.absf %x : f32
  return %0 : f32
}
