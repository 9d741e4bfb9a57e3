// RUN: tf2iree opt %s --pass-pipeline=vm-guard-branches | filecheck %s

vm.module @module {
  // CHECK-LABEL: @one_width
  vm.func @one_width(%flag: i32, %a: i64, %b: i64) -> i64 {
    // CHECK-NEXT: vm.cond_br
    vm.cond_br %flag, ^merge(%a : i64), ^other
  ^other:
    // CHECK: ^bb1:
    // CHECK-NEXT: vm.br
    vm.br ^merge(%b : i64)
  ^merge(%chosen: i64):
    // CHECK: ^bb2(%{{.*}}: i64):
    // CHECK-NEXT: vm.const.i32.zero
    // CHECK-NEXT: vm.add.i64
    %sum = vm.add.i64 %chosen, %a : i64
    vm.return %sum : i64
  }

  // CHECK-LABEL: @two_widths
  vm.func @two_widths(%narrow: i32, %wide: i64) -> (i32, i64) {
    // CHECK-NEXT: %[[WIDENED:.*]] = vm.ext.i32.i64.u
    // CHECK-NEXT: vm.br ^bb1(%[[WIDENED]], %{{.*}} : i64, i64)
    vm.br ^next(%narrow, %wide : i32, i64)
  ^next(%a: i32, %b: i64):
    // CHECK: %[[A:.*]] = vm.trunc.i64.i32
    // CHECK-NEXT: vm.return %[[A]]
    vm.return %a, %b : i32, i64
  }
}
