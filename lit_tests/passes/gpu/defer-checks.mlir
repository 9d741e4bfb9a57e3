// RUN: tf2iree opt %s --pass-pipeline=defer-checks | filecheck %s

// CHECK-LABEL: func.func @loop
// CHECK: %[[FLAG:.*]] = scf.for {{.*}} -> (tensor<i32>)
// CHECK-NOT: tensor.extract
// CHECK: scf.yield
// CHECK: tensor.extract %[[FLAG]]
// CHECK: util.status.check_ok {{.*}}"out of range"
// CHECK: return
func.func @loop(%holds: tensor<i1>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %n = %c0 to %count step %c1 {
    %read = tensor.extract %holds[] : tensor<i1>
    scf.if %read {
    } else {
      %status = arith.constant 3 : i32
      util.status.check_ok %status, "out of range"
    } {tf2iree.may_wait}
  }
  return
}
