// RUN: tf2iree opt %s --load-plugin %S/../../../examples/plugin/gated_dense.py \
// RUN:   --pass-pipeline=expand-plugin-ops | filecheck %s

// The products in the op's lowering stay whole, for the kernels.
// CHECK-LABEL: func.func @gated
// CHECK-COUNT-2: "nn.contract"
// CHECK: math.exp
// CHECK-NOT: my.gated_dense
func.func @gated(%x: tensor<2x3xf32>, %w: tensor<3x5xf32>) -> tensor<2x5xf32> {
  %empty = tensor.empty() : tensor<2x5xf32>
  %y = "my.gated_dense"(%x, %w, %w, %empty) {sharpness = 2.0 : f32}
      : (tensor<2x3xf32>, tensor<3x5xf32>, tensor<3x5xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}
