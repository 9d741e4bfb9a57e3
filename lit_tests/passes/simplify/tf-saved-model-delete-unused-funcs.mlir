// RUN: tf2iree opt %s --pass-pipeline=tf-saved-model-delete-unused-funcs --split-input-file --verify-diagnostics | filecheck %s

// CHECK-NOT: @unused
// CHECK: func.func @exported
// CHECK: func.func @branch
// CHECK: func.func @initializer
// CHECK-NOT: @unused
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@initializer]} : () -> ()
  func.func @unused_though_public() {
    "tf.PartitionedCall"() {f = @unused_cycle} : () -> ()
    return
  }
  func.func @exported(%i: tensor<i32>) attributes {tf_saved_model.exported_names = ["f"]} {
    "tf.Case"(%i) <{branches = [@branch]}> : (tensor<i32>) -> ()
    return
  }
  func.func @branch() {
    return
  }
  func.func @initializer() {
    return
  }
  func.func private @unused_cycle() {
    "tf.PartitionedCall"() {f = @unused_though_public} : () -> ()
    return
  }
}
