// RUN: tf2iree opt %s --pass-pipeline=select-gpu-kernels --split-input-file | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='select-gpu-kernels{narrow-sizes}' --split-input-file | filecheck %s --check-prefix=NARROW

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
func.func @fused(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x3xf32>
  %0 = tensor.empty(%dim) : tensor<?x3xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg0 : tensor<?x3xf32>, tensor<?x3xf32>) outs(%0 : tensor<?x3xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.mulf %in, %in_0 : f32
    linalg.yield %3 : f32
  } -> tensor<?x3xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1, %arg0 : tensor<?x3xf32>, tensor<?x3xf32>) outs(%0 : tensor<?x3xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.subf %in, %in_0 : f32
    linalg.yield %3 : f32
  } -> tensor<?x3xf32>
  return %2 : tensor<?x3xf32>
}

// -----

// CHECK-LABEL: func.func @long_sum
// CHECK: flow.dispatch @reduce_parts_
// CHECK: flow.dispatch @join_parts_
func.func @long_sum(%arg0: tensor<?xi32>) -> tensor<i32> {
  %c0_i32 = arith.constant 0 : i32
  %0 = tensor.empty() : tensor<i32>
  %1 = linalg.fill ins(%c0_i32 : i32) outs(%0 : tensor<i32>) -> tensor<i32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg0 : tensor<?xi32>) outs(%1 : tensor<i32>) {
  ^bb0(%in: i32, %out: i32):
    %3 = arith.addi %in, %out : i32
    linalg.yield %3 : i32
  } -> tensor<i32>
  return %2 : tensor<i32>
}

// -----

// A product is computed in tiles of shared memory, and takes in its activation.
// CHECK: stream.executable private @product_
// CHECK: memref.alloc() {{.*}}#gpu.address_space<workgroup>
// CHECK: gpu.barrier
// CHECK-COUNT-32: math.fma
// CHECK: arith.maximumf
// CHECK-LABEL: func.func @known_product
// CHECK: flow.dispatch @product_
// CHECK-NEXT: return
func.func @known_product(%arg0: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = tensor.empty() : tensor<8x8xf32>
  %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<8x8xf32>) -> tensor<8x8xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0, %arg0 : tensor<8x8xf32>, tensor<8x8xf32>) outs(%1 : tensor<8x8xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %4 = arith.mulf %in, %in_0 : f32
    %5 = arith.addf %out, %4 : f32
    linalg.yield %5 : f32
  } -> tensor<8x8xf32>
  %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<8x8xf32>) outs(%0 : tensor<8x8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %4 = arith.maximumf %in, %cst : f32
    linalg.yield %4 : f32
  } -> tensor<8x8xf32>
  return %3 : tensor<8x8xf32>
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
