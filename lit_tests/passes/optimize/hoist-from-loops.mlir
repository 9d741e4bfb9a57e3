// RUN: tf2iree opt %s --pass-pipeline=hoist-from-loops | filecheck %s

// CHECK-LABEL: func.func @projection
// CHECK: math.exp
// CHECK: "nn.contract"(%arg0, {{.*}} -> tensor<5x2x4xf32>
// CHECK: scf.for
// CHECK-NOT: nn.contract
// CHECK: scf.yield
func.func @projection(%xs: tensor<5x2x3xf32>, %logs: tensor<3x4xf32>, %start: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %five = arith.constant 5 : index
  %end = scf.for %t = %zero to %five step %one iter_args(%h = %start) -> tensor<2x4xf32> {
    %w = math.exp %logs : tensor<3x4xf32>
    %x = tensor.extract_slice %xs[%t, 0, 0] [1, 2, 3] [1, 1, 1] : tensor<5x2x3xf32> to tensor<2x3xf32>
    %shape = tensor.empty() : tensor<2x4xf32>
    %p = "nn.contract"(%x, %w, %shape) {subscripts = "mk,kn->mn"} : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
    %next = arith.mulf %p, %h : tensor<2x4xf32>
    scf.yield %next : tensor<2x4xf32>
  }
  return %end : tensor<2x4xf32>
}

// The check may be what makes the rest safe.
// CHECK-LABEL: func.func @checked
// CHECK: scf.for
// CHECK: math.exp
func.func @checked(%x: tensor<f32>, %n: index, %code: i32) -> tensor<f32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = scf.for %t = %zero to %n step %one iter_args(%h = %x) -> tensor<f32> {
    util.status.check_ok %code, "failed"
    %y = math.exp %x : tensor<f32>
    scf.yield %y : tensor<f32>
  }
  return %end : tensor<f32>
}
