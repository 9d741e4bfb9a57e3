// RUN: tf2iree opt %s --pass-pipeline=guard-generated-tensors | filecheck %s

#same = affine_map<(d0) -> (d0)>
#nest = {indexing_maps = [#same], iterator_types = ["parallel"]}

// CHECK-LABEL: func.func @range
func.func @range(%item: tensor<1xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %blank = tensor.empty() : tensor<4xi32>
  // CHECK: %[[RANGE:.*]] = linalg.generic
  // CHECK: util.optimization_barrier %[[RANGE]]
  // CHECK: %[[FENCED:.*]] = flow.tensor.tie_shape
  %range = linalg.generic #nest outs(%blank : tensor<4xi32>) {
  ^bb0(%out: i32):
    %index = linalg.index 0 : index
    %number = arith.index_cast %index : index to i32
    linalg.yield %number : i32
  } -> tensor<4xi32>
  // CHECK: %[[COPY:.*]] = linalg.generic {{.*}} ins(%[[FENCED]]
  // CHECK: util.optimization_barrier %[[COPY]]
  // CHECK: tensor.insert_slice
  %updated = tensor.insert_slice %item into %range[0] [1] [1] : tensor<1xi32> into tensor<4xi32>
  // CHECK: return %[[FENCED]]
  return %range, %updated : tensor<4xi32>, tensor<4xi32>
}
