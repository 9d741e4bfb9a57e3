// RUN: tf2iree opt %s --pass-pipeline='select-cpu-kernels{isa=avx2}' --explain=all 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file=%t

// CHECK-LABEL: func.func @matches
// CHECK: flow.dispatch @attention_8x500x8
// CHECK-NOT: {{flow.dispatch|nn\.}}
func.func @matches(%x: tensor<2x500x8xf32>) -> tensor<2x500x8xf32> {
  %square = tensor.empty() : tensor<2x500x500xf32>
  %blank = tensor.empty() : tensor<2x500x8xf32>
  %scores = "nn.contract"(%x, %x, %square) {subscripts = "hqd,hkd->hqk"} : (tensor<2x500x8xf32>, tensor<2x500x8xf32>, tensor<2x500x500xf32>) -> tensor<2x500x500xf32>
  %weights = "nn.softmax"(%scores, %square) : (tensor<2x500x500xf32>, tensor<2x500x500xf32>) -> tensor<2x500x500xf32>
  %y = "nn.contract"(%weights, %x, %blank) {subscripts = "hqk,hkd->hqd"} : (tensor<2x500x500xf32>, tensor<2x500x8xf32>, tensor<2x500x8xf32>) -> tensor<2x500x8xf32>
  return %y : tensor<2x500x8xf32>
}

// The second product sums over the queries.
// CHECK-LABEL: func.func @misses
// CHECK: flow.dispatch @softmax_5
// WHY: select_attention declined
// WHY: its weights do not mix the values
func.func @misses(%x: tensor<2x5x8xf32>) -> tensor<2x5x8xf32> {
  %square = tensor.empty() : tensor<2x5x5xf32>
  %blank = tensor.empty() : tensor<2x5x8xf32>
  %scores = "nn.contract"(%x, %x, %square) {subscripts = "hqd,hkd->hqk"} : (tensor<2x5x8xf32>, tensor<2x5x8xf32>, tensor<2x5x5xf32>) -> tensor<2x5x5xf32>
  %weights = "nn.softmax"(%scores, %square) : (tensor<2x5x5xf32>, tensor<2x5x5xf32>) -> tensor<2x5x5xf32>
  %y = "nn.contract"(%weights, %x, %blank) {subscripts = "hqk,hqd->hkd"} : (tensor<2x5x5xf32>, tensor<2x5x8xf32>, tensor<2x5x8xf32>) -> tensor<2x5x8xf32>
  return %y : tensor<2x5x8xf32>
}
