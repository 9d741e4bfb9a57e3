// RUN: tf2iree opt %s --load-plugin %S/fuse_qkv.py --pass-pipeline=fuse-qkv | filecheck %s

// CHECK-LABEL: func.func @shared(
// CHECK-SAME:    %[[ARG0:[^ ,:)]+]]: tensor<?x2xf32>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>) {
// CHECK-NEXT:    %[[V0:[^ ,:)]+]] = "tf.Const"() {value = dense<{{\[\[}}1.000000e+00, 2.000000e+00, 3.000000e+00, 3.000000e+00], [1.000000e+00, 2.000000e+00, 3.000000e+00, 3.000000e+00]]> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
// CHECK-NEXT:    %[[V1:[^ ,:)]+]] = "tf.BatchMatMulV2"(%[[ARG0]], %[[V0]]) {T = f32, adj_x = false, adj_y = false, grad_x = false, grad_y = false} : (tensor<?x2xf32>, tensor<2x4xf32>) -> tensor<*xf32>
// CHECK-NEXT:    %[[V2:[^ ,:)]+]] = "tf.Const"() {value = dense<[1, 1, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
// CHECK-NEXT:    %[[V3:[^ ,:)]+]] = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
// CHECK-NEXT:    %[[V4:[^ ,:)]+]]:3 = "tf.SplitV"(%[[V1]], %[[V2]], %[[V3]]) {T = f32, Tlen = i32, num_split = 3 : i64} : (tensor<*xf32>, tensor<3xi32>, tensor<i32>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>)
// CHECK-NEXT:    return %[[V4]]#0, %[[V4]]#1, %[[V4]]#2 : tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>
// CHECK-NEXT:  }
func.func @shared(%x: tensor<?x2xf32>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>) {
  %wq = "tf.Const"() {value = dense<1.0> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %wk = "tf.Const"() {value = dense<2.0> : tensor<2x1xf32>} : () -> tensor<2x1xf32>
  %wv = "tf.Const"() {value = dense<3.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %q = "tf.MatMul"(%x, %wq) : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  %k = "tf.MatMul"(%x, %wk) : (tensor<?x2xf32>, tensor<2x1xf32>) -> tensor<?x1xf32>
  %v = "tf.MatMul"(%x, %wv) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %q, %k, %v : tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x2xf32>
}

// CHECK-LABEL: func.func @transposed(
// CHECK-SAME:    %[[ARG0:[^ ,:)]+]]: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
// CHECK-NEXT:    %[[V0:[^ ,:)]+]] = "tf.Const"() {value = dense<1.000000e+00> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
// CHECK-NEXT:    %[[V1:[^ ,:)]+]] = "tf.MatMul"(%[[ARG0]], %[[V0]]) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-NEXT:    %[[V2:[^ ,:)]+]] = "tf.MatMul"(%[[ARG0]], %[[V0]]) {transpose_a = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-NEXT:    return %[[V1]], %[[V2]] : tensor<2x2xf32>, tensor<2x2xf32>
// CHECK-NEXT:  }
func.func @transposed(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %w = "tf.Const"() {value = dense<1.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %q = "tf.MatMul"(%x, %w) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %k = "tf.MatMul"(%x, %w) {transpose_a = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %q, %k : tensor<2x2xf32>, tensor<2x2xf32>
}
