// RUN: tf2iree opt %s --pass-pipeline=inline-calls | filecheck %s

// CHECK-NOT: @inner
func.func private @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-NOT: @outer
func.func private @outer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @computes
// CHECK-NEXT: arith.negf
// CHECK-NEXT: arith.addf
func.func @computes(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @outer(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = arith.addf %x, %y : tensor<4xf32>
  return %z : tensor<4xf32>
}

// CHECK-LABEL: func.func private @shared
func.func private @shared(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.absf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @only_calls
// CHECK: call @shared
func.func @only_calls(%x: tensor<?xf32>) -> tensor<4xf32> {
  %fixed = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %y = call @shared(%fixed) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func.func @recursive
// CHECK-NEXT: arith.negf
// CHECK-NEXT: call @recursive
func.func @recursive(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  %z = call @recursive(%y) : (tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}
