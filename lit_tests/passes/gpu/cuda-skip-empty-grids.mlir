// RUN: tf2iree opt %s --pass-pipeline=cuda-skip-empty-grids | filecheck %s

// CHECK-LABEL: @record
// CHECK-SAME: %[[N:[a-z0-9]*]]: index
util.func @record(%commands: !hal.command_buffer, %code: !hal.executable, %entry: i64, %a: !hal.buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  // CHECK: %[[HAS_WORK:.*]] = arith.cmpi ne, %[[N]]
  // CHECK-NEXT: scf.if %[[HAS_WORK]]
  // CHECK-NEXT: hal.command_buffer.dispatch
  hal.command_buffer.dispatch<%commands : !hal.command_buffer> target(%code : !hal.executable)[%entry]
      workgroups([%c4, %n, %c4]) bindings([(%a : !hal.buffer)[%c0, %c4]]) flags("None")
  // CHECK-NOT: scf.if
  // CHECK: hal.command_buffer.dispatch
  hal.command_buffer.dispatch<%commands : !hal.command_buffer> target(%code : !hal.executable)[%entry]
      workgroups([%c4, %c4, %c4]) bindings([(%a : !hal.buffer)[%c0, %c4]]) flags("None")
  util.return
}
