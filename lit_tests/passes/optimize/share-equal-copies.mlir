// RUN: tf2iree opt %s --pass-pipeline='share-equal-copies{min-slices=2}' | filecheck %s

// CHECK-LABEL: func.func @columns
func.func @columns(%x: tensor<4x1xf32>, %whole: tensor<4x3xf32>) -> tensor<4x3xf32> {
  // CHECK: %[[ONE:.*]] = util.optimization_barrier %c1
  // CHECK: tensor.insert_slice %arg0 into %arg1[0, %[[ONE]]]
  %0 = tensor.insert_slice %x into %whole[0, 1] [4, 1] [1, 1] : tensor<4x1xf32> into tensor<4x3xf32>
  // CHECK: %[[TWO:.*]] = util.optimization_barrier %c2
  // CHECK: tensor.insert_slice %arg0 into %{{.*}}[0, %[[TWO]]]
  %1 = tensor.insert_slice %x into %0[0, 2] [4, 1] [1, 1] : tensor<4x1xf32> into tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// Rows need no kernel, and a single column has none to share.
// CHECK-LABEL: func.func @rows
// CHECK-NOT: util.optimization_barrier
func.func @rows(%x: tensor<4x3xf32>) -> (tensor<1x3xf32>, tensor<1x3xf32>, tensor<4x1xf32>) {
  %0 = tensor.extract_slice %x[1, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<1x3xf32>
  %1 = tensor.extract_slice %x[2, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<1x3xf32>
  %2 = tensor.extract_slice %x[0, 1] [4, 1] [1, 1] : tensor<4x3xf32> to tensor<4x1xf32>
  return %0, %1, %2 : tensor<1x3xf32>, tensor<1x3xf32>, tensor<4x1xf32>
}
