// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx512 explain=true}' 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// Equal layers share a kernel, which takes the bias and the ReLU in.
// CHECK: stream.executable private @[[KERNEL:matmul_32x32_[0-9a-f]+]]
// CHECK: vector.fma {{.*}} : vector<16xf32>
// CHECK-NOT: stream.executable private
// CHECK-LABEL: func.func @layers
// CHECK-NOT: linalg.generic
// CHECK-COUNT-2: flow.dispatch @matmul_32x32
// CHECK-NOT: linalg.generic
func.func @layers(%arg0: tensor<8x32xf32>, %arg1: tensor<32x32xf32>, %arg2: tensor<32xf32>) -> tensor<8x32xf32> {
  %0 = tensor.empty() : tensor<8x32xf32>
  %1 = "nn.contract"(%arg0, %arg1, %0) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x32xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1, %arg2 : tensor<8x32xf32>, tensor<32xf32>) outs(%0 : tensor<8x32xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %7 = arith.addf %in, %in_0 : f32
    linalg.yield %7 : f32
  } -> tensor<8x32xf32>
  %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<8x32xf32>) outs(%0 : tensor<8x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst = arith.constant 0.000000e+00 : f32
    %7 = arith.maximumf %in, %cst : f32
    linalg.yield %7 : f32
  } -> tensor<8x32xf32>
  %4 = "nn.contract"(%3, %arg1, %0) {subscripts = "mk,kn->mn"} : (tensor<8x32xf32>, tensor<32x32xf32>, tensor<8x32xf32>) -> tensor<8x32xf32>
  %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%4, %arg2 : tensor<8x32xf32>, tensor<32xf32>) outs(%0 : tensor<8x32xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %7 = arith.addf %in, %in_0 : f32
    linalg.yield %7 : f32
  } -> tensor<8x32xf32>
  %6 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<8x32xf32>) outs(%0 : tensor<8x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %cst = arith.constant 0.000000e+00 : f32
    %7 = arith.maximumf %in, %cst : f32
    linalg.yield %7 : f32
  } -> tensor<8x32xf32>
  return %6 : tensor<8x32xf32>
}

// CHECK-LABEL: func.func @declined
// CHECK: "nn.contract"
// WHY: no contraction kernel for nn.contract at {{.*}}: its last axis is a batch axis
func.func @declined(%arg0: tensor<3x4xf32>, %arg1: tensor<3x4xf32>) -> tensor<4xf32> {
  %0 = tensor.empty() : tensor<4xf32>
  %1 = "nn.contract"(%arg0, %arg1, %0) {subscripts = "ab,ab->b"} : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
