// RUN: tf2iree opt %s --pass-pipeline=fold-concatenations | filecheck %s

// CHECK-LABEL: func.func @nested
// CHECK: tensor.empty({{.*}}) : tensor<?x8xf32>
// CHECK-COUNT-2: tensor.insert_slice %arg0 {{.*}} into tensor<?x8xf32>
// CHECK: tensor.extract_slice {{.*}} to tensor<?x4xf32>
// CHECK: %[[RELU:.*]] = linalg.generic
// CHECK: tensor.insert_slice %[[RELU]] {{.*}}[0, 4]
// CHECK-NOT: tensor.insert_slice
func.func @nested(%arg0: tensor<?x2xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x2xf32>
  %0 = tensor.empty(%dim) : tensor<?x4xf32>
  %inserted_slice = tensor.insert_slice %arg0 into %0[0, 0] [%dim, 2] [1, 1] : tensor<?x2xf32> into tensor<?x4xf32>
  %inserted_slice_0 = tensor.insert_slice %arg0 into %inserted_slice[0, 2] [%dim, 2] [1, 1] : tensor<?x2xf32> into tensor<?x4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%inserted_slice_0 : tensor<?x4xf32>) outs(%0 : tensor<?x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst = arith.constant 0.000000e+00 : f32
    %4 = arith.maximumf %in, %cst : f32
    linalg.yield %4 : f32
  } -> tensor<?x4xf32>
  %2 = tensor.empty(%dim) : tensor<?x8xf32>
  %inserted_slice_1 = tensor.insert_slice %inserted_slice_0 into %2[0, 0] [%dim, 4] [1, 1] : tensor<?x4xf32> into tensor<?x8xf32>
  %inserted_slice_2 = tensor.insert_slice %1 into %inserted_slice_1[0, 4] [%dim, 4] [1, 1] : tensor<?x4xf32> into tensor<?x8xf32>
  %3 = util.optimization_barrier %arg0 : tensor<?x2xf32>
  return %inserted_slice_2 : tensor<?x8xf32>
}

// The inner one lies along another axis.
// CHECK-LABEL: func.func @crossed
// CHECK-NOT: tensor.extract_slice
func.func @crossed(%arg0: tensor<3x2xf32>) -> tensor<6x4xf32> {
  %0 = tensor.empty() : tensor<6x2xf32>
  %inserted_slice = tensor.insert_slice %arg0 into %0[0, 0] [3, 2] [1, 1] : tensor<3x2xf32> into tensor<6x2xf32>
  %inserted_slice_0 = tensor.insert_slice %arg0 into %inserted_slice[3, 0] [3, 2] [1, 1] : tensor<3x2xf32> into tensor<6x2xf32>
  %1 = tensor.empty() : tensor<6x4xf32>
  %inserted_slice_1 = tensor.insert_slice %inserted_slice_0 into %1[0, 0] [6, 2] [1, 1] : tensor<6x2xf32> into tensor<6x4xf32>
  %inserted_slice_2 = tensor.insert_slice %inserted_slice_0 into %inserted_slice_1[0, 2] [6, 2] [1, 1] : tensor<6x2xf32> into tensor<6x4xf32>
  %2 = util.optimization_barrier %arg0 : tensor<3x2xf32>
  return %inserted_slice_2 : tensor<6x4xf32>
}
