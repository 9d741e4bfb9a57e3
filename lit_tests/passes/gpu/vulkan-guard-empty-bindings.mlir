// RUN: tf2iree opt %s --pass-pipeline=vulkan-guard-empty-bindings | filecheck %s

// CHECK: util.global private @__spare_buffer : !hal.buffer
// CHECK: hal.allocator.allocate
// CHECK-LABEL: @record
// CHECK-SAME: %[[A:[a-z0-9]*]]: !hal.buffer, %[[B:[a-z0-9]*]]: !hal.buffer, %[[N:[a-z0-9]*]]: index
util.func @record(%commands: !hal.command_buffer, %code: !hal.executable, %entry: i64, %a: !hal.buffer, %b: !hal.buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  // CHECK: %[[IS_EMPTY:.*]] = arith.cmpi eq, %[[N]]
  // CHECK: %[[SPARE:.*]] = util.global.load @__spare_buffer
  // CHECK: %[[CHOSEN:.*]] = arith.select %[[IS_EMPTY]], %[[SPARE]], %[[A]]
  // CHECK: hal.command_buffer.dispatch
  // CHECK-NEXT: (%[[CHOSEN]] : !hal.buffer)
  // CHECK-NEXT: (%[[B]] : !hal.buffer)[%c0, %c4]
  hal.command_buffer.dispatch<%commands : !hal.command_buffer> target(%code : !hal.executable)[%entry]
      workgroups([%c4, %c4, %c4])
      bindings([(%a : !hal.buffer)[%c0, %n], (%b : !hal.buffer)[%c0, %c4]]) flags("None")
  util.return
}
