// RUN: tf2iree opt %s --pass-pipeline='tf-lower-to-linalg,select-cpu-kernels{isa=avx512 explain=true}' 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// Equal layers share a kernel, which takes the bias and the ReLU in.
// CHECK: stream.executable private @[[KERNEL:matmul_32x32_[0-9a-f]+]]
// CHECK: vector.fma {{.*}} : vector<16xf32>
// CHECK-NOT: stream.executable private
// CHECK-LABEL: func.func @layers
// CHECK-NOT: linalg.generic
// CHECK-COUNT-2: flow.dispatch @matmul_32x32
// CHECK-NOT: linalg.generic
func.func @layers(%x: tensor<8x32xf32>, %w: tensor<32x32xf32>, %bias: tensor<32xf32>) -> tensor<*xf32> {
  %0 = "tf.MatMul"(%x, %w) : (tensor<8x32xf32>, tensor<32x32xf32>) -> tensor<*xf32>
  %1 = "tf.BiasAdd"(%0, %bias) : (tensor<*xf32>, tensor<32xf32>) -> tensor<*xf32>
  %2 = "tf.Relu"(%1) : (tensor<*xf32>) -> tensor<*xf32>
  %3 = "tf.MatMul"(%2, %w) : (tensor<*xf32>, tensor<32x32xf32>) -> tensor<*xf32>
  %4 = "tf.BiasAdd"(%3, %bias) : (tensor<*xf32>, tensor<32xf32>) -> tensor<*xf32>
  %5 = "tf.Relu"(%4) : (tensor<*xf32>) -> tensor<*xf32>
  return %5 : tensor<*xf32>
}

// CHECK-LABEL: func.func @declined
// CHECK: "nn.contract"
// WHY: no contraction kernel for nn.contract at {{.*}}: its last axis is a batch axis
func.func @declined(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>) -> tensor<*xf32> {
  %0 = "tf.Einsum"(%a, %b) {equation = "kb,kb->b"} : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
