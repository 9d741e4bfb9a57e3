// RUN: tf2iree opt %s --pass-pipeline=fence-widened-reads | filecheck %s

#same = affine_map<(d0) -> (d0)>
#nest = {indexing_maps = [#same], iterator_types = ["parallel"]}
#cast = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}

// CHECK-LABEL: func.func @reads
func.func @reads(%x: tensor<4xi8>, %n: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %blank = tensor.empty() : tensor<4xf32>
  // CHECK: %[[WIDE:.*]] = linalg.generic
  %wide = linalg.generic #cast ins(%x : tensor<4xi8>) outs(%blank : tensor<4xf32>) {
  ^bb0(%in: i8, %out: f32):
    %float = arith.sitofp %in : i8 to f32
    linalg.yield %float : f32
  } -> tensor<4xf32>
  // CHECK-NOT: util.optimization_barrier
  // CHECK: tensor.extract %[[WIDE]]
  %plain = linalg.generic #nest outs(%blank : tensor<4xf32>) {
  ^bb0(%out: f32):
    %item = tensor.extract %wide[%n] : tensor<4xf32>
    linalg.yield %item : f32
  } -> tensor<4xf32>
  // CHECK: util.optimization_barrier %[[WIDE]]
  // CHECK-NEXT: %[[FENCED:.*]] = flow.tensor.tie_shape
  // CHECK: tensor.extract %[[FENCED]]
  %looping = linalg.generic #nest outs(%blank : tensor<4xf32>) {
  ^bb0(%out: f32):
    %last = scf.for %i = %zero to %n step %one iter_args(%old = %out) -> f32 {
      %item = tensor.extract %wide[%i] : tensor<4xf32>
      scf.yield %item : f32
    }
    linalg.yield %last : f32
  } -> tensor<4xf32>
  return %plain, %looping : tensor<4xf32>, tensor<4xf32>
}
