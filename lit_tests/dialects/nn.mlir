// RUN: tf2iree opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @integers
// CHECK: accumulator = i32
func.func @integers(%a: tensor<2x3xi8>, %b: tensor<?x5xi8>, %y: tensor<2x5xi32>) {
  %0 = "nn.contract"(%a, %b, %y) {subscripts = "mk,kn->mn", accumulator = i32} : (tensor<2x3xi8>, tensor<?x5xi8>, tensor<2x5xi32>) -> tensor<2x5xi32>
  return
}

// -----

!a = tensor<2x3xf32>
!b = tensor<3x5xf32>
!y = tensor<2x5xf32>
func.func @products(%a: !a, %b: !b, %long: tensor<7x5xf32>, %y: !y) {
  // expected-error @+1 {{the sizes of a product's operands do not match: 3 and 7}}
  %0 = "nn.contract"(%a, %long, %y) {subscripts = "mk,kn->mn"} : (!a, tensor<7x5xf32>, !y) -> !y
  // expected-error @+1 {{the result has the wrong shape}}
  %1 = "nn.contract"(%a, %b, %a) {subscripts = "mk,kn->mn"} : (!a, !b, !a) -> !a
  // expected-error @+1 {{must be once in two or three terms}}
  %2 = "nn.contract"(%a, %b, %y) {subscripts = "mk,jn->mn"} : (!a, !b, !y) -> !y
  // expected-error @+1 {{subscripts take the form}}
  %3 = "nn.contract"(%a, %b, %y) {subscripts = "mk kn"} : (!a, !b, !y) -> !y
  // expected-error @+1 {{did you mean 'subscripts'?}}
  %4 = "nn.contract"(%a, %b, %y) {subscript = "mk,kn->mn"} : (!a, !b, !y) -> !y
  // expected-error @+1 {{floats cannot be summed in int32}}
  %5 = "nn.contract"(%a, %b, %y) {subscripts = "mk,kn->mn", accumulator = i32} : (!a, !b, !y) -> !y
  // expected-error @+1 {{it takes a, b, the empty result}}
  %6 = "nn.contract"(%a, %b) {subscripts = "mk,kn->mn"} : (!a, !b) -> !y
  // expected-error @+1 {{did you mean 'nn.contract'?}}
  %7 = "nn.contrakt"(%a, %b, %y) : (!a, !b, !y) -> !y
  return
}

// -----

!x = tensor<1x8x3xf32>
!w = tensor<3x3x3xf32>
func.func @windows(%x: !x, %w: !w) {
  // expected-error @+1 {{the result has the wrong shape: 6 and 8}}
  %0 = "nn.conv"(%x, %w, %x) {groups = 1, strides = [1], dilations = [1], padding = [[0, 0]]} : (!x, !w, !x) -> !x
  // expected-error @+1 {{the input has the wrong depth}}
  %1 = "nn.conv"(%x, %w, %x) {groups = 3, strides = [1], dilations = [1], padding = [[1, 1]]} : (!x, !w, !x) -> !x
  // expected-error @+1 {{strides and dilations must be positive}}
  %2 = "nn.conv"(%x, %w, %x) {groups = 1, strides = [0], dilations = [1], padding = [[1, 1]]} : (!x, !w, !x) -> !x
  // expected-error @+1 {{'padding' takes list of pair of int}}
  %3 = "nn.conv"(%x, %w, %x) {groups = 1, strides = [1], dilations = [1], padding = [1, 1]} : (!x, !w, !x) -> !x
  // expected-error @+1 {{'kind' takes 'max' or 'sum', not 'mean'}}
  %4 = "nn.pool"(%x, %x) {kind = "mean", extents = [1], strides = [1], dilations = [1], padding = [[0, 0]]} : (!x, !x) -> !x
  // expected-error @+1 {{the attribute 'strides' is missing}}
  %5 = "nn.depthwise"(%x, %w, %x) : (!x, !w, !x) -> !x
  return
}
