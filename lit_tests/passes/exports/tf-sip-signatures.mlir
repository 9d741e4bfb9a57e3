// RUN: tf2iree opt %s --pass-pipeline=tf-sip-signatures --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: module @paths
// CHECK-NOT: tf2iree.variables
module @paths attributes {tf_saved_model.semantics, tf2iree.variables = "record"} {
  // CHECK: func.func @nothing
  // CHECK-SAME: iree.reflection = {abi = "sip", abiv = 1 : i32, sip = "I1!R1!", tf2iree = "
  func.func @nothing() attributes {tf_saved_model.exported_names = ["nothing"]} {
    return
  }

  // CHECK: func.func private @helper() {
  func.func private @helper() {
    return
  }

  // Bound inputs have no path. The last export carries the record of the variables.
  // CHECK: func.func @nested
  // CHECK-SAME: sip = "I12!S9!k0_0k1_1R27!S23!k0_0k1D13!K2!a_1K2!b_2"
  // CHECK-SAME: \22dtype\22:\22uint8\22,\22shape\22:[null,3]
  // CHECK-SAME: tf2iree.variables = "record"
  func.func @nested(%a: tensor<f32> {tf_saved_model.index_path = [0]},
                    %v: tensor<!tf_type.resource> {tf_saved_model.bound_input = @v},
                    %b: tensor<?x3xui8> {tf_saved_model.index_path = [1]})
      -> (tensor<f32> {tf_saved_model.index_path = [0]},
          tensor<f32> {tf_saved_model.index_path = [1, "a"]},
          tensor<f32> {tf_saved_model.index_path = [1, "b"]})
      attributes {tf_saved_model.exported_names = ["nested"]} {
    return %a, %a, %a : tensor<f32>, tensor<f32>, tensor<f32>
  }
}

// -----

// The convention moves into the reflection data.
// CHECK-LABEL: func.func @named
// CHECK-SAME: sip = "I8!S5!k0_0R1!", tf2iree = "{{.*}}\22name\22:\22image\22
// CHECK-NOT: tf2iree.convention
func.func @named(%x: tensor<f32> {tf_saved_model.index_path = [0]}) attributes {
    tf_saved_model.exported_names = ["named"],
    tf2iree.convention = "{\"version\":1,\"parameters\":[{\"name\":\"image\",\"kind\":\"positional_or_keyword\",\"value\":{\"tensor\":null}}],\"result\":{\"constant\":null},\"is_signature\":false,\"casts_arrays\":true}"} {
  return
}

// -----

// What iree-import-tf writes has no paths, so its signatures are flat.
// CHECK-LABEL: func.func @flat
// CHECK-SAME: sip = "I12!S9!k0_0k1_1R12!S9!k0_0k1_1"
func.func @flat(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  return %b, %a : tensor<f32>, tensor<f32>
}
// CHECK: func.func @signed() attributes {iree.reflection = {sip = "kept"}}
func.func @signed() attributes {iree.reflection = {sip = "kept"}} {
  return
}
// CHECK: func.func @no_tensor(%{{.*}}: i32) {
func.func @no_tensor(%n: i32) {
  return
}

// -----

// expected-error @below {{in 'a', argument 0 has no tf_saved_model.index_path}}
func.func @a(%x: tensor<f32>) attributes {tf_saved_model.exported_names = ["a"]} {
  return
}
// expected-error @below {{in 'b', result 0 has no tf_saved_model.index_path}}
func.func @b(%x: tensor<f32> {tf_saved_model.index_path = [0]}) -> tensor<f32> attributes {tf_saved_model.exported_names = ["b"]} {
  return %x : tensor<f32>
}
// expected-error @below {{the index path of argument 0 holds true, which is neither a string nor an integer}}
func.func @c(%x: tensor<f32> {tf_saved_model.index_path = [true]}) attributes {tf_saved_model.exported_names = ["c"]} {
  return
}
// expected-error @below {{of argument 0 has a negative index}}
func.func @d(%x: tensor<f32> {tf_saved_model.index_path = [-1]}) attributes {tf_saved_model.exported_names = ["d"]} {
  return
}
// expected-error @below {{of argument 1 mixes integer and string keys at one level}}
func.func @e(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %y: tensor<f32> {tf_saved_model.index_path = ["y"]}) attributes {tf_saved_model.exported_names = ["e"]} {
  return
}
// expected-error @below {{of argument 1 repeats that of argument 0}}
func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %y: tensor<f32> {tf_saved_model.index_path = [0]}) attributes {tf_saved_model.exported_names = ["f"]} {
  return
}
// expected-error @below {{of argument 1 extends that of argument 0}}
func.func @g(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %y: tensor<f32> {tf_saved_model.index_path = [0, 1]}) attributes {tf_saved_model.exported_names = ["g"]} {
  return
}
// expected-error @below {{an index path has an index over 100000}}
func.func @h(%x: tensor<f32> {tf_saved_model.index_path = [1000000000000]}) attributes {tf_saved_model.exported_names = ["h"]} {
  return
}
// expected-error @below {{the index paths and the calling convention disagree on [0]}}
func.func @i(%x: tensor<f32> {tf_saved_model.index_path = [0]}) attributes {tf_saved_model.exported_names = ["i"], tf2iree.convention = "{\"version\":1,\"parameters\":[],\"result\":{\"constant\":null},\"is_signature\":false,\"casts_arrays\":true}"} {
  return
}
