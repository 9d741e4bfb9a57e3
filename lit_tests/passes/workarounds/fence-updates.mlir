// RUN: tf2iree opt %s --pass-pipeline=fence-updates | filecheck %s

// CHECK-LABEL: func.func @written_back
func.func @written_back(%x: tensor<4xf32>) -> tensor<4xf32> {
  %old = tensor.extract_slice %x[0] [3] [1] : tensor<4xf32> to tensor<3xf32>
  // CHECK: util.optimization_barrier
  // CHECK-NEXT: %[[FENCED:.*]] = flow.tensor.tie_shape
  // CHECK-NEXT: tensor.insert_slice %[[FENCED]]
  %new = tensor.insert_slice %old into %x[1] [3] [1] : tensor<3xf32> into tensor<4xf32>
  return %new : tensor<4xf32>
}

// CHECK-LABEL: func.func @only_the_new_tensor_is_read
// CHECK-NOT: util.optimization_barrier
func.func @only_the_new_tensor_is_read(%x: tensor<4xf32>, %item: tensor<1xf32>) -> tensor<2xf32> {
  %new = tensor.insert_slice %item into %x[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %part = tensor.extract_slice %new[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %part : tensor<2xf32>
}

// CHECK-LABEL: func.func @joined_with_an_update
func.func @joined_with_an_update(%x: tensor<4xf32>, %item: tensor<1xf32>) -> (tensor<4xf32>, tensor<5xf32>) {
  // CHECK: %[[EARLY:.*]] = math.absf
  %early = math.absf %item : tensor<1xf32>
  %read = arith.negf %x : tensor<4xf32>
  %new = tensor.insert_slice %item into %x[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %empty = tensor.empty() : tensor<5xf32>
  %front = tensor.insert_slice %new into %empty[0] [4] [1] : tensor<4xf32> into tensor<5xf32>
  // CHECK: util.optimization_barrier %[[EARLY]]
  %joined = tensor.insert_slice %early into %front[4] [1] [1] : tensor<1xf32> into tensor<5xf32>
  return %read, %joined : tensor<4xf32>, tensor<5xf32>
}
