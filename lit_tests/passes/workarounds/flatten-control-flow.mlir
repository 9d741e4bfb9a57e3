// RUN: tf2iree opt %s --pass-pipeline=flatten-control-flow | filecheck %s

// CHECK-LABEL: func.func @host
// CHECK-NOT: scf.for
// CHECK: cf.cond_br
// CHECK: linalg.generic
// CHECK: scf.if
func.func @host(%x: tensor<f32>, %n: index, %flag: i1) -> tensor<f32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last = scf.for %i = %zero to %n step %one iter_args(%y = %x) -> tensor<f32> {
    %next = linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []} outs(%y : tensor<f32>) {
    ^bb0(%old: f32):
      %new = scf.if %flag -> f32 {
        %power = math.exp %old : f32
        scf.yield %power : f32
      } else {
        scf.yield %old : f32
      }
      linalg.yield %new : f32
    } -> tensor<f32>
    scf.yield %next : tensor<f32>
  }
  return %last : tensor<f32>
}
