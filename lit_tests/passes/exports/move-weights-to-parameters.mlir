// RUN: tf2iree opt %s --pass-pipeline='move-weights-to-parameters{min-bytes=4}' | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='move-weights-to-parameters{min-bytes=5}' | filecheck %s --check-prefix=SMALL

// SMALL-NOT: parameter

// CHECK: tf2iree.parameters = {parameter_0 = dense_resource<state> : tensor<2xi8>, parameter_1 = dense_resource<table>
// CHECK-NEXT: util.global private @parameter_1 = #flow.parameter.named<"model"::"parameter_1">
// CHECK-NEXT: util.global private mutable @state = #flow.parameter.named<"model"::"parameter_0">
util.global private mutable @state = dense_resource<state> : tensor<2xi8>

// CHECK-NEXT: func.func @main
func.func @main() -> (tensor<2xi8>, tensor<2xi8>, tensor<2xi8>) {
  // CHECK-NEXT: util.global.load @parameter_1
  %0 = arith.constant dense_resource<table> : tensor<2xi8>
  // CHECK-NEXT: util.global.load @parameter_1
  %1 = arith.constant dense_resource<table> : tensor<2xi8>
  // CHECK-NEXT: arith.constant dense<7>
  %2 = arith.constant dense<7> : tensor<2xi8>
  return %0, %1, %2 : tensor<2xi8>, tensor<2xi8>, tensor<2xi8>
}

{-# dialect_resources: { builtin: { state: "0x010000000102", table: "0x010000000304" } } #-}
