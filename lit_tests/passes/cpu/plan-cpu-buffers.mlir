// RUN: tf2iree opt %s --pass-pipeline=plan-cpu-buffers | filecheck %s

!large = tensor<?x16384xf32>

flow.executable private @kernel {
  flow.executable.export public @kernel
}

// The third result takes over the buffer of the first. The last is returned, so it has its own.
// CHECK-LABEL: func.func @chain
// CHECK: %[[ONE:.*]] = hal.tensor.import
// CHECK: %[[FIRST:.*]] = flow.dispatch {{.*}} -> %[[ONE]]
// CHECK: %[[OTHER:.*]] = hal.tensor.import
// CHECK: %[[SECOND:.*]] = flow.dispatch {{.*}} -> %[[OTHER]]
// CHECK-NOT: hal.tensor.import
// CHECK: flow.dispatch @kernel::@kernel(%[[SECOND]], %[[FIRST]]) {{.*}} -> %[[FIRST]]
// CHECK: hal.tensor.import {{.*}} -> tensor<?x16384xf32>
func.func @chain(%x: !large, %n: index) -> !large {
  %0 = flow.dispatch @kernel::@kernel(%x) : (!large{%n}) -> !large{%n}
  %1 = flow.dispatch @kernel::@kernel(%0) : (!large{%n}) -> !large{%n}
  %2 = flow.dispatch @kernel::@kernel(%1) : (!large{%n}) -> !large{%n}
  %3 = flow.dispatch @kernel::@kernel(%2) : (!large{%n}) -> !large{%n}
  return %3 : !large
}

// CHECK-LABEL: func.func @small
// CHECK-NOT: hal.tensor.import
func.func @small(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = flow.dispatch @kernel::@kernel(%x) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = flow.dispatch @kernel::@kernel(%0) : (tensor<8xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}
