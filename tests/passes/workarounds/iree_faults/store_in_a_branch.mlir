// A load after a store inside a region gives the old value: 1, not 3.
// WORKAROUND: tf-thread-variables
// CALL: main 1xf32=2 1
// FAULT: ^\[1\.0\]$
util.global private mutable @v = dense<1.0> : tensor<1xf32>
util.func public @main(%x: tensor<1xf32>, %assigns: i1) -> tensor<1xf32> {
  %before = util.global.load @v : tensor<1xf32>
  %sum = arith.addf %before, %x : tensor<1xf32>
  scf.if %assigns {
    util.global.store %sum, @v : tensor<1xf32>
  }
  %after = util.global.load @v : tensor<1xf32>
  util.return %after : tensor<1xf32>
}
