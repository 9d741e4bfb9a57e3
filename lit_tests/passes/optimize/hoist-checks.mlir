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
