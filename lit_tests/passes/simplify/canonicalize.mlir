// RUN: tf2iree opt %s --pass-pipeline=canonicalize --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: @both_kinds
// CHECK-NEXT: return %arg0, %arg1
func.func @both_kinds(%x: tensor<f32>, %n: i32) -> (tensor<f32>, i32) {
  %dead = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  %same = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
  %zero = arith.constant 0 : i32
  %sum = arith.addi %n, %zero : i32
  return %same, %sum : tensor<f32>, i32
}
