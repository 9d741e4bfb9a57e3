// RUN: tf2iree opt %s --pass-pipeline=cuda-copy-arguments | filecheck %s

// CHECK-LABEL: func.func @public
// CHECK: %[[COPY:.*]] = flow.dispatch @fetch{{.*}}%arg0
// CHECK-NOT: flow.dispatch
// CHECK: return %[[COPY]]
func.func @public(%read: tensor<4xf32>, %measured: tensor<?xf32>) -> (tensor<4xf32>, index) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %measured, %c0 : tensor<?xf32>
  return %read, %size : tensor<4xf32>, index
}

// CHECK-LABEL: func.func private @inner
// CHECK-NEXT: return %arg0
func.func private @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
