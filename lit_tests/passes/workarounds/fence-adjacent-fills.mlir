// RUN: tf2iree opt %s --pass-pipeline=fence-adjacent-fills | filecheck %s

// CHECK-LABEL: func.func @backwards
// CHECK: tensor.insert_slice
// CHECK-NEXT: util.optimization_barrier
func.func @backwards(%x: tensor<4xf32>) -> tensor<4xf32> {
  %seven = arith.constant dense<7.0> : tensor<1xf32>
  %first = tensor.insert_slice %seven into %x[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %second = tensor.insert_slice %seven into %first[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %second : tensor<4xf32>
}

// CHECK-LABEL: func.func @forwards
// CHECK-NOT: util.optimization_barrier
func.func @forwards(%x: tensor<4xf32>) -> tensor<4xf32> {
  %seven = arith.constant dense<7.0> : tensor<1xf32>
  %first = tensor.insert_slice %seven into %x[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %second = tensor.insert_slice %seven into %first[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %second : tensor<4xf32>
}

// CHECK-LABEL: func.func @not_filled
// CHECK-NOT: util.optimization_barrier
func.func @not_filled(%x: tensor<4xf32>, %item: tensor<1xf32>) -> tensor<4xf32> {
  %first = tensor.insert_slice %item into %x[2] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %second = tensor.insert_slice %item into %first[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %second : tensor<4xf32>
}
