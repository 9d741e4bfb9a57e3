// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

#rows = affine_map<(d0, d1) -> (d0)>
#all = affine_map<(d0, d1) -> (d0, d1)>

// The lookup reads the product's panels, and the table is gone.
// CHECK-LABEL: func.func @tied
// CHECK-NOT: arith.constant {{.*}} tensor<16x8xf32>
// CHECK: tensor.extract {{.*}} : tensor<128xf32>
func.func @tied(%ids: tensor<4xindex>) -> tensor<4x16xf32> {
  %table = arith.constant dense<5.000000e-01> : tensor<16x8xf32>
  %for_rows = tensor.empty() : tensor<4x8xf32>
  %rows = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<4xindex>) outs(%for_rows : tensor<4x8xf32>) {
  ^bb0(%row: index, %out: f32):
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<16x8xf32>
    linalg.yield %element : f32
  } -> tensor<4x8xf32>
  %blank = tensor.empty() : tensor<4x16xf32>
  %y = "nn.contract"(%rows, %table, %blank) {subscripts = "mk,nk->mn"} : (tensor<4x8xf32>, tensor<16x8xf32>, tensor<4x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// No product has this table. Its lookup widens only what it reads.
// CHECK-LABEL: func.func @small
// CHECK-NOT: nn.dequantize
// CHECK: flow.dispatch @lookup_8{{.*}}tensor<10x8xi8>
// WHY-DAG: look_up_in_panels declined
func.func @small(%ids: tensor<4xi32>) -> tensor<4x8xf32> {
  %codes = arith.constant dense<100> : tensor<10x8xi8>
  %scales = arith.constant dense<5.000000e-01> : tensor<10x1xf32>
  %zero = arith.constant dense<0> : tensor<1x1xi8>
  %for_table = tensor.empty() : tensor<10x8xf32>
  %table = "nn.dequantize"(%codes, %scales, %zero, %for_table) : (tensor<10x8xi8>, tensor<10x1xf32>, tensor<1x1xi8>, tensor<10x8xf32>) -> tensor<10x8xf32>
  %for_rows = tensor.empty() : tensor<4x8xf32>
  %rows = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<4xi32>) outs(%for_rows : tensor<4x8xf32>) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<10x8xf32>
    linalg.yield %element : f32
  } -> tensor<4x8xf32>
  return %rows : tensor<4x8xf32>
}

// WHY-DAG: look_up_in_codes declined
func.func @plain(%table: tensor<10x8xf32>, %ids: tensor<4xindex>) -> tensor<4x8xf32> {
  %for_rows = tensor.empty() : tensor<4x8xf32>
  %rows = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<4xindex>) outs(%for_rows : tensor<4x8xf32>) {
  ^bb0(%row: index, %out: f32):
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<10x8xf32>
    linalg.yield %element : f32
  } -> tensor<4x8xf32>
  return %rows : tensor<4x8xf32>
}
