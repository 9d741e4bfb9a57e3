// RUN: tf2iree opt %s --pass-pipeline=fold-padding | filecheck %s

// CHECK-LABEL: func.func @folded
// CHECK-NOT: tensor.pad
// CHECK: "nn.conv"(%arg0{{.*}}padding = {{\[\[}}1, 0], [0, 1]]
func.func @folded(%arg0: tensor<?x4x4x2xf32>, %arg1: tensor<3x3x2x5xf32>) -> tensor<?x3x3x5xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x4x4x2xf32>
  %cst = arith.constant 0.000000e+00 : f32
  %padded = tensor.pad %arg0 low[0, 1, 0, 0] high[0, 0, 1, 0] {
  ^bb0(%arg2: index, %arg3: index, %arg4: index, %arg5: index):
    tensor.yield %cst : f32
  } : tensor<?x4x4x2xf32> to tensor<?x5x5x2xf32>
  %0 = tensor.empty(%dim) : tensor<?x3x3x5xf32>
  %1 = "nn.conv"(%padded, %arg1, %0) {dilations = [1, 1], groups = 1 : i64, padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<?x5x5x2xf32>, tensor<3x3x2x5xf32>, tensor<?x3x3x5xf32>) -> tensor<?x3x3x5xf32>
  return %1 : tensor<?x3x3x5xf32>
}

// The zeros could be the maximum, in the first row and the last column.
// CHECK-LABEL: func.func @may_be_negative
// CHECK-DAG: dense<[0.000000e+00, -3.40282347E+38, -3.40282347E+38, -3.40282347E+38]>
// CHECK-DAG: dense<[-3.40282347E+38, -3.40282347E+38, -3.40282347E+38, 0.000000e+00]>
// CHECK: "nn.pool"(%arg0
// CHECK-COUNT-2: arith.maximumf
func.func @may_be_negative(%arg0: tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x4x4x2xf32>
  %cst = arith.constant 0.000000e+00 : f32
  %padded = tensor.pad %arg0 low[0, 1, 0, 0] high[0, 0, 1, 0] {
  ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
    tensor.yield %cst : f32
  } : tensor<?x4x4x2xf32> to tensor<?x5x5x2xf32>
  %0 = tensor.empty(%dim) : tensor<?x4x4x2xf32>
  %1 = "nn.pool"(%padded, %0) {dilations = [1, 1], extents = [2, 2], kind = "max", padding = [[0, 0], [0, 0]], strides = [1, 1]} : (tensor<?x5x5x2xf32>, tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32>
  return %1 : tensor<?x4x4x2xf32>
}
