// RUN: tf2iree opt %s --pass-pipeline=tf-inline --split-input-file --verify-diagnostics | filecheck %s

// CHECK-LABEL: func.func @nested
// CHECK-NEXT: "tf.IfRegion"
// CHECK-NEXT: %[[ABS:.*]] = "tf.Abs"(%arg1)
// CHECK-NEXT: "tf.Yield"(%[[ABS]])
func.func @nested(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "tf.IfRegion"(%c) ({
    %1 = "tf.PartitionedCall"(%x) {f = @outer} : (tensor<2xf32>) -> tensor<*xf32>
    "tf.Yield"(%1) : (tensor<*xf32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
func.func private @outer(%x: tensor<?xf32>) -> tensor<?xf32>
    attributes {tf._noinline = true, tf._XlaMustCompile = true} {
  %0 = call @inner(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func private @inner(%x: tensor<?xf32>) -> tensor<?xf32> attributes {tf._implements = "no rule"} {
  %0 = "tf.Abs"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func.func @chosen
func.func @chosen(%x: tensor<f32>) {
  // CHECK-NEXT: "tf.Portable"
  "tf.PartitionedCall"(%x) {f = @cudnn} : (tensor<f32>) -> ()
  // CHECK-NEXT: {f = @asked}
  "tf.PartitionedCall"(%x) {f = @asked} : (tensor<f32>) -> ()
  // CHECK-NEXT: "tf.RandomShuffle"
  "tf.PartitionedCall"(%x) {f = @asked_but_random} : (tensor<f32>) -> ()
  // CHECK-NEXT: {f = @has_rule}
  "tf.PartitionedCall"(%x) {f = @has_rule} : (tensor<f32>) -> ()
  // CHECK-NEXT: {f = @recursive}
  "tf.PartitionedCall"() {f = @recursive} : () -> ()
  return
}
func.func private @cudnn(%x: tensor<f32>)
    attributes {tf.api_implements = "lstm", tf.api_preferred_device = "GPU"} {
  "tf.OnlyOnGpu"(%x) : (tensor<f32>) -> ()
  return
}
func.func private @portable(%x: tensor<f32>)
    attributes {tf.api_implements = "lstm", tf.api_preferred_device = "CPU"} {
  "tf.Portable"(%x) : (tensor<f32>) -> ()
  return
}
func.func private @asked(%x: tensor<f32>) attributes {tf._noinline = true} {
  return
}
func.func private @asked_but_random(%x: tensor<f32>) attributes {tf._noinline = true} {
  %0 = "tf.RandomShuffle"(%x) : (tensor<f32>) -> tensor<f32>
  return
}
func.func private @has_rule(%x: tensor<f32>) attributes {tf._implements = "Relu"} {
  return
}
func.func private @recursive() {
  "tf.PartitionedCall"() {f = @recursive} : () -> ()
  return
}

// -----

func.func @miscounted(%x: tensor<f32>) {
  // expected-error @+1 {{its operands or results are not those of 'nullary'}}
  "tf.PartitionedCall"(%x) {f = @nullary} : (tensor<f32>) -> ()
  return
}
func.func private @nullary() {
  return
}
