// RUN: tf2iree opt %s --pass-pipeline=tf-adopt-exports --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: module @names {
module @names attributes {tf_saved_model.semantics} {
  // CHECK-NEXT: func.func @child.add(%{{.*}}: tensor<f32> {tf._user_specified_name = "x"}) -> tensor<f32> attributes {iree.module.export} {
  func.func private @__inference_add_12(%x: tensor<f32> {tf_saved_model.index_path = [0], tf._user_specified_name = "x"})
      -> (tensor<f32> {tf_saved_model.index_path = []})
      attributes {tf_saved_model.exported_names = ["child.add", "plus"], tf._input_shapes = [#tf_type.shape<>]} {
    return %x : tensor<f32>
  }
  // CHECK: func.func @plus({{.*}} attributes {iree.module.export} {
  // CHECK-NEXT: call @child.add

  // CHECK: func.func private @helper
  // CHECK-NEXT: call @child.add
  func.func @helper(%x: tensor<f32>) -> tensor<f32> {
    %0 = call @__inference_add_12(%x) : (tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
}

// -----

// A global gives way to an export, and IREE itself needs the names `_b` and `__init`.
// CHECK-LABEL: module @collisions
module @collisions attributes {tf_saved_model.semantics} {
  // CHECK-NEXT: util.global private @b_1 =
  util.global private @b = dense<1.0> : tensor<f32>
  // CHECK-NEXT: func.func @b()
  // CHECK-NEXT: util.global.load @b_1
  func.func @first() -> tensor<f32> attributes {tf_saved_model.exported_names = ["b"]} {
    %0 = util.global.load @b : tensor<f32>
    return %0 : tensor<f32>
  }
  // CHECK: func.func @_b$()
  // CHECK: func.func @__init$()
  // CHECK: func.func @first()
  func.func @second() attributes {tf_saved_model.exported_names = ["_b", "__init", "first"]} {
    return
  }
}

// -----

// Without exported names, the public functions are the exports.
// CHECK: func.func @main() attributes {iree.module.export}
func.func @main() {
  return
}
// CHECK: func.func private @hidden() {
func.func private @hidden() {
  return
}

// -----

// expected-error @below {{it is still a global tensor}}
"tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<0.0> : tensor<f32>} : () -> ()
func.func @a() attributes {tf_saved_model.exported_names = ["f"]} {
  return
}
// expected-error @below {{'a' is exported as 'f' too}}
func.func @b() attributes {tf_saved_model.exported_names = ["f"]} {
  return
}
