// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// Either operand may turn out to have one row. That costs a stride, and no copy.
// CHECK: stream.executable private @elementwise
// CHECK: arith.mulf
// CHECK-LABEL: func.func @matches
// CHECK-NOT: {{linalg.generic|"nn\.|scf.for}}
// CHECK: flow.dispatch @elementwise
// CHECK-NOT: {{flow.dispatch|linalg.generic|"nn\.}}
func.func @matches(%arg0: tensor<?x32xf32>, %arg1: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x32xf32>
  %dim_0 = tensor.dim %arg1, %c0 : tensor<?x32xf32>
  %c1 = arith.constant 1 : index
  %0 = arith.cmpi eq, %dim, %c1 : index
  %1 = arith.select %0, %dim_0, %dim : index
  %c-1 = arith.constant -1 : index
  %2 = arith.muli %c-1, %1 : index
  %3 = arith.addi %dim, %2 : index
  %4 = arith.cmpi eq, %3, %c0 : index
  %5 = arith.select %4, %c1, %c0 : index
  %6 = arith.addi %dim, %c-1 : index
  %7 = arith.cmpi eq, %6, %c0 : index
  %8 = arith.select %7, %c1, %c0 : index
  %9 = arith.maxsi %5, %8 : index
  %10 = arith.cmpi ne, %9, %c0 : index
  scf.if %10 {
  } else {
    %c3_i32 = arith.constant 3 : i32
    util.status.check_ok %c3_i32, "shapes do not broadcast: [?, 32] and [?, 32]"
  }
  %11 = arith.addi %dim_0, %2 : index
  %12 = arith.cmpi eq, %11, %c0 : index
  %13 = arith.select %12, %c1, %c0 : index
  %14 = arith.addi %dim_0, %c-1 : index
  %15 = arith.cmpi eq, %14, %c0 : index
  %16 = arith.select %15, %c1, %c0 : index
  %17 = arith.maxsi %13, %16 : index
  %18 = arith.cmpi ne, %17, %c0 : index
  scf.if %18 {
  } else {
    %c3_i32 = arith.constant 3 : i32
    util.status.check_ok %c3_i32, "shapes do not broadcast: [?, 32] and [?, 32]"
  }
  %19 = tensor.empty(%1) : tensor<?x32xf32>
  %20 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%19 : tensor<?x32xf32>) attrs =  {tf2iree.dynamic_broadcast} {
  ^bb0(%out: f32):
    %23 = linalg.index 0 : index
    %24 = linalg.index 1 : index
    %25 = arith.minsi %23, %6 : index
    %extracted = tensor.extract %arg0[%25, %24] : tensor<?x32xf32>
    linalg.yield %extracted : f32
  } -> tensor<?x32xf32>
  %21 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%19 : tensor<?x32xf32>) attrs =  {tf2iree.dynamic_broadcast} {
  ^bb0(%out: f32):
    %23 = linalg.index 0 : index
    %24 = linalg.index 1 : index
    %25 = arith.minsi %23, %14 : index
    %extracted = tensor.extract %arg1[%25, %24] : tensor<?x32xf32>
    linalg.yield %extracted : f32
  } -> tensor<?x32xf32>
  %22 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%20, %21 : tensor<?x32xf32>, tensor<?x32xf32>) outs(%19 : tensor<?x32xf32>) {
  ^bb0(%in: f32, %in_1: f32, %out: f32):
    %23 = arith.mulf %in, %in_1 : f32
    linalg.yield %23 : f32
  } -> tensor<?x32xf32>
  return %22 : tensor<?x32xf32>
}

// CHECK-LABEL: func.func @nearly_matches
// CHECK-NOT: flow.dispatch @elementwise
// WHY: select_elementwise declined {{.*}}: it is not of float32
func.func @nearly_matches(%arg0: tensor<?x32xi32>, %arg1: tensor<?x32xi32>) -> tensor<?x32xi32> {
  %c0 = arith.constant 0 : index
  %dim = tensor.dim %arg0, %c0 : tensor<?x32xi32>
  %dim_0 = tensor.dim %arg1, %c0 : tensor<?x32xi32>
  %c1 = arith.constant 1 : index
  %0 = arith.cmpi eq, %dim, %c1 : index
  %1 = arith.select %0, %dim_0, %dim : index
  %c-1 = arith.constant -1 : index
  %2 = arith.muli %c-1, %1 : index
  %3 = arith.addi %dim, %2 : index
  %4 = arith.cmpi eq, %3, %c0 : index
  %5 = arith.select %4, %c1, %c0 : index
  %6 = arith.addi %dim, %c-1 : index
  %7 = arith.cmpi eq, %6, %c0 : index
  %8 = arith.select %7, %c1, %c0 : index
  %9 = arith.maxsi %5, %8 : index
  %10 = arith.cmpi ne, %9, %c0 : index
  scf.if %10 {
  } else {
    %c3_i32 = arith.constant 3 : i32
    util.status.check_ok %c3_i32, "shapes do not broadcast: [?, 32] and [?, 32]"
  }
  %11 = arith.addi %dim_0, %2 : index
  %12 = arith.cmpi eq, %11, %c0 : index
  %13 = arith.select %12, %c1, %c0 : index
  %14 = arith.addi %dim_0, %c-1 : index
  %15 = arith.cmpi eq, %14, %c0 : index
  %16 = arith.select %15, %c1, %c0 : index
  %17 = arith.maxsi %13, %16 : index
  %18 = arith.cmpi ne, %17, %c0 : index
  scf.if %18 {
  } else {
    %c3_i32 = arith.constant 3 : i32
    util.status.check_ok %c3_i32, "shapes do not broadcast: [?, 32] and [?, 32]"
  }
  %19 = tensor.empty(%1) : tensor<?x32xi32>
  %20 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%19 : tensor<?x32xi32>) attrs =  {tf2iree.dynamic_broadcast} {
  ^bb0(%out: i32):
    %23 = linalg.index 0 : index
    %24 = linalg.index 1 : index
    %25 = arith.minsi %23, %6 : index
    %extracted = tensor.extract %arg0[%25, %24] : tensor<?x32xi32>
    linalg.yield %extracted : i32
  } -> tensor<?x32xi32>
  %21 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%19 : tensor<?x32xi32>) attrs =  {tf2iree.dynamic_broadcast} {
  ^bb0(%out: i32):
    %23 = linalg.index 0 : index
    %24 = linalg.index 1 : index
    %25 = arith.minsi %23, %14 : index
    %extracted = tensor.extract %arg1[%25, %24] : tensor<?x32xi32>
    linalg.yield %extracted : i32
  } -> tensor<?x32xi32>
  %22 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%20, %21 : tensor<?x32xi32>, tensor<?x32xi32>) outs(%19 : tensor<?x32xi32>) {
  ^bb0(%in: i32, %in_1: i32, %out: i32):
    %23 = arith.muli %in, %in_1 : i32
    linalg.yield %23 : i32
  } -> tensor<?x32xi32>
  return %22 : tensor<?x32xi32>
}
