// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// An index is worked out once for a whole row.
// CHECK: stream.executable private @lookup_32
// CHECK: vector.load
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @lookup_32
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<10x32xf32>, %arg1: tensor<6xi32>) -> tensor<6x32xf32> {
  %0 = tensor.empty() : tensor<6x32xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<6x32xf32>) {
  ^bb0(%out: f32):
    %2 = linalg.index 0 : index
    %3 = linalg.index 1 : index
    %extracted = tensor.extract %arg1[%2] : tensor<6xi32>
    %c9_i32 = arith.constant 9 : i32
    %4 = arith.minsi %extracted, %c9_i32 : i32
    %c0_i32 = arith.constant 0 : i32
    %5 = arith.maxsi %4, %c0_i32 : i32
    %6 = arith.index_cast %5 : i32 to index
    %extracted_0 = tensor.extract %arg0[%6, %3] : tensor<10x32xf32>
    linalg.yield %extracted_0 : f32
  } -> tensor<6x32xf32>
  return %1 : tensor<6x32xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @lookup_32
// WHY: select_lookup declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<10x32xi32>, %arg1: tensor<6xi32>) -> tensor<6x32xi32> {
  %0 = tensor.empty() : tensor<6x32xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<6x32xi32>) {
  ^bb0(%out: i32):
    %2 = linalg.index 0 : index
    %3 = linalg.index 1 : index
    %extracted = tensor.extract %arg1[%2] : tensor<6xi32>
    %c9_i32 = arith.constant 9 : i32
    %4 = arith.minsi %extracted, %c9_i32 : i32
    %c0_i32 = arith.constant 0 : i32
    %5 = arith.maxsi %4, %c0_i32 : i32
    %6 = arith.index_cast %5 : i32 to index
    %extracted_0 = tensor.extract %arg0[%6, %3] : tensor<10x32xi32>
    linalg.yield %extracted_0 : i32
  } -> tensor<6x32xi32>
  return %1 : tensor<6x32xi32>
}
