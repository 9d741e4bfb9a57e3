// The argument takes the register of %a, which the block's first op still reads: 4, not 3.
// WORKAROUND: vm-guard-branches
// FLAGS: --compile-from=vm
// CALL: main 0 1 2
// FAULT: ^4$
module attributes {vm.toplevel} {
  vm.module @module {
    vm.export @main
    vm.func @main(%flag: i32, %a: i64, %b: i64) -> i64 {
      vm.cond_br %flag, ^merge(%a : i64), ^other
    ^other:
      vm.br ^merge(%b : i64)
    ^merge(%chosen: i64):
      %sum = vm.add.i64 %chosen, %a : i64
      vm.return %sum : i64
    }
  }
}
