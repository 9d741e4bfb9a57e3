// RUN: tf2iree opt %s --pass-pipeline=tf-unwrap-optionals --split-input-file --verify-diagnostics | filecheck %s

!optional = tensor<!tf_type.variant>

// CHECK-LABEL: @kept_for_the_gradient
// CHECK-NEXT: %[[KEPT:.*]]:2 = "tf.IfRegion"
// CHECK: "tf.Yield"({{.*}}, %arg1)
// CHECK: %[[ZEROS:.*]] = "tf.Const"() {value = dense<> : tensor<0x3xf32>}
// CHECK-NEXT: "tf.Yield"({{.*}}, %[[ZEROS]])
// CHECK: return %[[KEPT]]#1
func.func @kept_for_the_gradient(%c: tensor<i1>, %x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = "tf.IfRegion"(%c) ({
    %1 = "tf.OptionalFromValue"(%x) : (tensor<?x3xf32>) -> !optional
    "tf.Yield"(%1) : (!optional) -> ()
  }, {
    %1 = "tf.OptionalNone"() : () -> !optional
    "tf.Yield"(%1) : (!optional) -> ()
  }) : (tensor<i1>) -> !optional
  %2 = "tf.OptionalGetValue"(%0) : (!optional) -> tensor<?x3xf32>
  return %2 : tensor<?x3xf32>
}

// CHECK-LABEL: @from_elsewhere
// CHECK-NEXT: "tf.OptionalGetValue"(%arg0)
func.func @from_elsewhere(%optional: !optional) -> tensor<f32> {
  %0 = "tf.OptionalGetValue"(%optional) : (!optional) -> tensor<f32>
  return %0 : tensor<f32>
}
