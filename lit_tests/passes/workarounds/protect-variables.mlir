// RUN: tf2iree opt %s --pass-pipeline=protect-variables | filecheck %s

// CHECK: util.global private mutable @v : tensor
// CHECK-NEXT: util.initializer
// CHECK: %[[OWN:.*]] = linalg.generic
// CHECK: util.global.store %[[OWN]], @v
util.global private mutable @v = dense<0.0> : tensor<4xf32>

// CHECK-LABEL: func.func @check_after_update
func.func @check_after_update(%x: tensor<1xf32>, %status: i32) {
  // CHECK: util.optimization_barrier
  // CHECK: %[[COPY:.*]] = linalg.generic
  // CHECK: tensor.insert_slice %{{.*}} into %[[COPY]]
  %old = util.global.load @v : tensor<4xf32>
  %new = tensor.insert_slice %x into %old[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
  util.status.check_ok %status, "too late"
  util.global.store %new, @v : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @check_first
// CHECK-NOT: linalg.generic
func.func @check_first(%x: tensor<1xf32>, %status: i32) {
  %old = util.global.load @v : tensor<4xf32>
  util.status.check_ok %status, "in time"
  %new = tensor.insert_slice %x into %old[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
  util.global.store %new, @v : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @fresh_result
// CHECK-NOT: linalg.generic
func.func @fresh_result(%status: i32) {
  %old = util.global.load @v : tensor<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %new = linalg.copy ins(%old : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  util.status.check_ok %status, "harmless"
  util.global.store %new, @v : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @update_is_not_assigned
func.func @update_is_not_assigned(%x: tensor<1xf32>) -> tensor<4xf32> {
  // CHECK: %[[COPY:.*]] = linalg.generic
  // CHECK: tensor.insert_slice %{{.*}} into %[[COPY]]
  %old = util.global.load @v : tensor<4xf32>
  %new = tensor.insert_slice %x into %old[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return %new : tensor<4xf32>
}

// CHECK: util.global private mutable @snapshot = dense
util.global private mutable @snapshot = dense<0.0> : tensor<4xf32>

// CHECK-LABEL: func.func @take_snapshot
func.func @take_snapshot() {
  // CHECK: %[[COPY:.*]] = linalg.generic
  // CHECK: util.global.store %[[COPY]], @snapshot
  %v = util.global.load @v : tensor<4xf32>
  util.global.store %v, @snapshot : tensor<4xf32>
  return
}

util.global private mutable @reset = dense<0.0> : tensor<2xf32>

// CHECK-LABEL: func.func @store_a_constant
func.func @store_a_constant() -> tensor<2xf32> {
  // CHECK: %[[COPY:.*]] = linalg.generic
  // CHECK: util.global.store %[[COPY]], @reset
  %start = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  util.global.store %start, @reset : tensor<2xf32>
  return %start : tensor<2xf32>
}
