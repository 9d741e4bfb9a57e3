// RUN: tf2iree opt %s --pass-pipeline=copy-shared-buffers | filecheck %s

// CHECK-LABEL: func.func @start_is_needed_later
func.func @start_is_needed_later(%x: tensor<4xf32>, %item: tensor<1xf32>, %n: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  // CHECK: util.optimization_barrier
  // CHECK: %[[COPY:.*]] = linalg.generic
  // CHECK: scf.for {{.*}} = %[[COPY]])
  // CHECK-NEXT: tensor.insert_slice
  %start = tensor.insert_slice %item into %x[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %end = scf.for %i = %zero to %n step %one iter_args(%old = %start) -> tensor<4xf32> {
    %new = tensor.insert_slice %item into %old[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %start, %end : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: func.func @start_is_given_up
// CHECK-NOT: linalg.generic
func.func @start_is_given_up(%x: tensor<4xf32>, %item: tensor<1xf32>, %n: index) -> tensor<4xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = tensor.insert_slice %item into %x[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
  %end = scf.for %i = %zero to %n step %one iter_args(%old = %start) -> tensor<4xf32> {
    %new = tensor.insert_slice %item into %old[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %end : tensor<4xf32>
}
