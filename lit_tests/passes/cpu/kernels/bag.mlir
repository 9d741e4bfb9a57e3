// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

#all = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#bags = affine_map<(d0, d1, d2) -> (d0, d1)>

// The rows are summed as they are read.
// CHECK: stream.executable private @bag_6x32
// CHECK-LABEL: func.func @matches
// CHECK-NOT: linalg.generic
// CHECK: flow.dispatch @bag_6x32
// CHECK-NOT: {{flow.dispatch|linalg.generic}}
func.func @matches(%table: tensor<10x32xf32>, %ids: tensor<2x6xi32>) -> tensor<2x32xf32> {
  %blank = tensor.empty() : tensor<2x6x32xf32>
  %rows = linalg.generic {indexing_maps = [#bags, #all], iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<2x6xi32>) outs(%blank : tensor<2x6x32xf32>) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 2 : index
    %element = tensor.extract %table[%row, %column] : tensor<10x32xf32>
    linalg.yield %element : f32
  } -> tensor<2x6x32xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x32xf32>) -> tensor<2x32xf32>
  %sums = linalg.generic {indexing_maps = [#all, affine_map<(d0, d1, d2) -> (d0, d2)>], iterator_types = ["parallel", "reduction", "parallel"]} ins(%rows : tensor<2x6x32xf32>) outs(%zeros : tensor<2x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.addf %out, %in : f32
    linalg.yield %sum : f32
  } -> tensor<2x32xf32>
  return %sums : tensor<2x32xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK: flow.dispatch @lookup_32
// WHY: select_bag declined {{.*}}: it reduces other axes
func.func @nearly_matches(%table: tensor<10x32xf32>, %ids: tensor<2x6xi32>) -> tensor<6x32xf32> {
  %blank = tensor.empty() : tensor<2x6x32xf32>
  %rows = linalg.generic {indexing_maps = [#bags, #all], iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<2x6xi32>) outs(%blank : tensor<2x6x32xf32>) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 2 : index
    %element = tensor.extract %table[%row, %column] : tensor<10x32xf32>
    linalg.yield %element : f32
  } -> tensor<2x6x32xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<6x32xf32>) -> tensor<6x32xf32>
  %sums = linalg.generic {indexing_maps = [#all, affine_map<(d0, d1, d2) -> (d1, d2)>], iterator_types = ["reduction", "parallel", "parallel"]} ins(%rows : tensor<2x6x32xf32>) outs(%zeros : tensor<6x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.addf %out, %in : f32
    linalg.yield %sum : f32
  } -> tensor<6x32xf32>
  return %sums : tensor<6x32xf32>
}
