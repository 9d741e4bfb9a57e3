// RUN: tf2iree opt %s --pass-pipeline=hoist-checks | filecheck %s

// CHECK-LABEL: func.func @f
// CHECK: check_ok %{{.*}}, "on a size"
// CHECK-NEXT: math.exp
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: check_ok %{{.*}}, "on data"
// CHECK-NEXT: math.sin
func.func @f(%x: tensor<?xf32>, %codes: tensor<i32>) -> tensor<?xf32> {
  %y = math.exp %x : tensor<?xf32>
  %zero = arith.constant 0 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %code = arith.index_cast %size : index to i32
  util.status.check_ok %code, "on a size"
  %read = tensor.extract %codes[] : tensor<i32>
  %z = math.sin %y : tensor<?xf32>
  util.status.check_ok %read, "on data"
  return %z : tensor<?xf32>
}

// The checks of two gathers share the wait at the end.
// CHECK-LABEL: func.func @delayed
// CHECK: math.exp
// CHECK-NEXT: math.sin
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: tensor.extract
// CHECK: "index 1"
// CHECK: "index 2"
func.func @delayed(%x: tensor<4xf32>, %flag1: tensor<i1>, %flag2: tensor<i1>, %code: i32) -> tensor<4xf32> {
  %ok1 = tensor.extract %flag1[] : tensor<i1>
  scf.if %ok1 {
  } else {
    util.status.check_ok %code, "index 1"
  } {tf2iree.may_wait}
  %y = math.exp %x : tensor<4xf32>
  %ok2 = tensor.extract %flag2[] : tensor<i1>
  scf.if %ok2 {
  } else {
    util.status.check_ok %code, "index 2"
  } {tf2iree.may_wait}
  %z = math.sin %y : tensor<4xf32>
  return %z : tensor<4xf32>
}

util.global private mutable @state : tensor<4xf32>

// CHECK-LABEL: func.func @writes_state
// CHECK: "index 1"
// CHECK: math.exp
func.func @writes_state(%x: tensor<4xf32>, %flag1: tensor<i1>, %code: i32) {
  %ok1 = tensor.extract %flag1[] : tensor<i1>
  scf.if %ok1 {
  } else {
    util.status.check_ok %code, "index 1"
  } {tf2iree.may_wait}
  %y = math.exp %x : tensor<4xf32>
  util.global.store %y, @state : tensor<4xf32>
  return
}
