// RUN: tf2iree opt %s --split-input-file --verify-diagnostics | filecheck %s

// Private attributes, those of a newer TensorFlow, and custom ops all pass.
// CHECK-LABEL: func.func @real
!x = tensor<4xf32>
func.func @real(%x: !x) {
  %0 = "tf.LeakyRelu"(%x) {_output_shapes = [], device = "", approximate = true} : (!x) -> !x
  %1 = "tf.AddN"(%x, %x, %x) : (!x, !x, !x) -> tensor<*xf32>
  "tf.MyOp"(%x) {anything = 1} : (!x) -> ()
  return
}

// -----

!x = tensor<4xf32>
func.func @slips(%x: !x, %i: tensor<4xi32>) {
  // expected-error @+1 {{it has no attribute 'alhpa'; did you mean 'alpha'?}}
  %0 = "tf.LeakyRelu"(%x) {alhpa = 0.5 : f32} : (!x) -> !x
  // expected-error @+1 {{'alpha' takes float}}
  %1 = "tf.LeakyRelu"(%x) {alpha = "0.5"} : (!x) -> !x
  // expected-error @+1 {{it must have 2 operands (x, y), not 1}}
  %2 = "tf.AddV2"(%x) : (!x) -> !x
  // expected-error @+1 {{'x' is f32, so 'y' cannot be i32}}
  %3 = "tf.AddV2"(%x, %i) : (!x, tensor<4xi32>) -> !x
  // expected-error @+1 {{'z' must be bool, not f32}}
  %4 = "tf.Less"(%x, %x) : (!x, !x) -> !x
  // expected-error @+1 {{'data_format' takes 'NHWC' or 'NCHW'}}
  %5 = "tf.BiasAdd"(%x, %x) {data_format = "nhwc"} : (!x, !x) -> !x
  // expected-error @+1 {{it must have 2 results (values, indices), not 1}}
  %6 = "tf.TopKV2"(%x, %i) : (!x, tensor<4xi32>) -> !x
  return
}
