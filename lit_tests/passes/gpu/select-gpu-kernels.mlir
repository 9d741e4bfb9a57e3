// RUN: tf2iree opt %s --pass-pipeline=tf-lower-to-linalg,nn-expand-to-linalg,select-gpu-kernels --split-input-file | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='tf-lower-to-linalg,select-gpu-kernels{narrow-sizes}' --split-input-file | filecheck %s --check-prefix=NARROW

// NARROW: func.func @map_{{[0-9a-f]*}}(%arg0: i32,
// NARROW: arith.index_cast %arg0 : i32 to index
// NARROW: flow.dispatch @map_{{.*}} : (i32,

// A chain of element-wise ops is one kernel, whose threads stride over the elements.
// CHECK: stream.executable private @map_
// CHECK: func.func @map_{{.*}}translation_info
// CHECK: gpu.thread_id x
// CHECK: scf.for
// CHECK: arith.mulf
// CHECK: arith.subf
// CHECK-LABEL: func.func @fused
// CHECK-NOT: linalg
// CHECK: %[[Y:.*]] = flow.dispatch @map_
// CHECK-NOT: flow.dispatch
// CHECK: return %[[Y]]
func.func @fused(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = "tf.Mul"(%x, %x) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.Sub"(%0, %x) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: func.func @long_sum
// CHECK: flow.dispatch @reduce_parts_
// CHECK: flow.dispatch @join_parts_
func.func @long_sum(%x: tensor<?xi32>) -> tensor<i32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sum"(%x, %axis) {keep_dims = false} : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

// A product of known size stays for IREE to tile, with its activation.
// CHECK-LABEL: func.func @known_product
// CHECK-NOT: flow.dispatch
// CHECK: linalg.generic {{.*}}"reduction"
// CHECK-NOT: flow.dispatch
// CHECK: return
func.func @known_product(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "tf.MatMul"(%a, %a) {transpose_a = false, transpose_b = false} : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = "tf.Relu"(%0) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}

// -----

// Whole rows are a plain copy, and a column is a kernel.
// CHECK-LABEL: func.func @slices
// CHECK: tensor.extract_slice %{{.*}}[1, 0] [2, 4]
// CHECK: flow.dispatch @extract_slice_
func.func @slices(%x: tensor<4x4xf32>) -> (tensor<2x4xf32>, tensor<4x1xf32>) {
  %rows = tensor.extract_slice %x[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  %column = tensor.extract_slice %x[0, 1] [4, 1] [1, 1] : tensor<4x4xf32> to tensor<4x1xf32>
  return %rows, %column : tensor<2x4xf32>, tensor<4x1xf32>
}
