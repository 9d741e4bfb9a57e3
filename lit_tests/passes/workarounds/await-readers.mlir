// RUN: tf2iree opt %s --pass-pipeline=await-readers | filecheck %s

// CHECK-LABEL: func.func @in_another_batch
func.func @in_another_batch(%x: tensor<8xf32>, %part: tensor<4xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  // CHECK: %[[READ:.*]] = arith.negf %arg0
  %read = arith.negf %x : tensor<8xf32>
  %late = util.optimization_barrier %part : tensor<4xf32>
  // CHECK: util.optimization_barrier %[[READ]]
  // CHECK-NEXT: tensor.insert_slice
  %new = tensor.insert_slice %late into %x[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %read, %new : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: func.func @in_one_batch
// CHECK-NOT: util.optimization_barrier
func.func @in_one_batch(%x: tensor<8xf32>, %part: tensor<4xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %read = arith.negf %x : tensor<8xf32>
  %new = tensor.insert_slice %part into %x[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %read, %new : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: func.func @needed_by_the_update
// CHECK: util.optimization_barrier
// CHECK-NOT: util.optimization_barrier
func.func @needed_by_the_update(%x: tensor<8xf32>) -> tensor<8xf32> {
  %back = tensor.extract_slice %x[4] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %read = arith.negf %back : tensor<4xf32>
  %late = util.optimization_barrier %read : tensor<4xf32>
  %new = tensor.insert_slice %late into %x[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %new : tensor<8xf32>
}
