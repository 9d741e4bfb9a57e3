// RUN: tf2iree opt %s --pass-pipeline='tf-refine-input-shapes{shapes=image:1x224x?}' | filecheck %s
// RUN: not tf2iree opt %s --pass-pipeline='tf-refine-input-shapes{shapes=imag:1}' 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: not tf2iree opt %s --pass-pipeline='tf-refine-input-shapes{shapes=image:1x2x4}' 2>&1 | filecheck %s --check-prefix=CONFLICT

// UNKNOWN: there is no input 'imag' {{.*}} did you mean 'image'?
// CONFLICT: input 'image' is float32[?, ?, 3], so it cannot be [1, 2, 4]

// CHECK-LABEL: @serve(%arg0: tensor<1x224x3xf32> {{.*}}, %arg1: tensor<?xf32> {{.*}}) -> tensor<1x224x3xf32>
func.func @serve(%image: tensor<?x?x3xf32> {tf_saved_model.index_path = ["image"]},
                 %other: tensor<?xf32> {tf_saved_model.index_path = ["other"]}) -> tensor<?x?x3xf32> {
  return %image : tensor<?x?x3xf32>
}

// A trace that cannot take the shape stays as it is.
// CHECK-LABEL: @other_trace(%arg0: tensor<?xf32>
func.func @other_trace(%image: tensor<?xf32> {tf_saved_model.index_path = ["image"]}) {
  return
}

// CHECK-LABEL: @declared(%arg0: tensor<?x3xf32>, %arg1: tensor<*xi32>, %arg2: tensor<*x!tf_type.resource>)
func.func private @declared(%x: tensor<*xf32>, %n: tensor<*xi32>, %v: tensor<*x!tf_type.resource>)
    attributes {tf._input_shapes = [#tf_type.shape<?x3>, #tf_type.shape<*>, #tf_type.shape<>]} {
  return
}
