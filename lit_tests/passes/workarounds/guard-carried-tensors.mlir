// RUN: tf2iree opt %s --pass-pipeline=guard-carried-tensors | filecheck %s

// CHECK-LABEL: func.func @list
func.func @list(%x: tensor<4xf32>, %item: tensor<1xf32>, %n: index) -> tensor<4xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  // CHECK: scf.for
  // CHECK-NEXT: util.optimization_barrier
  // CHECK-NEXT: %[[OWN:.*]] = flow.tensor.tie_shape
  // CHECK-NEXT: tensor.insert_slice %{{.*}} into %[[OWN]]
  %end = scf.for %i = %zero to %n step %one iter_args(%old = %x) -> tensor<4xf32> {
    %new = tensor.insert_slice %item into %old[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %end : tensor<4xf32>
}

// CHECK-LABEL: func.func @constant
// CHECK: scf.yield %arg0
// CHECK: %[[COPY:.*]] = linalg.generic
// CHECK: scf.yield %[[COPY]]
func.func @constant(%x: tensor<2xf32>, %flag: i1) -> tensor<2xf32> {
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %chosen = scf.if %flag -> tensor<2xf32> {
    scf.yield %x : tensor<2xf32>
  } else {
    scf.yield %table : tensor<2xf32>
  }
  return %chosen : tensor<2xf32>
}
