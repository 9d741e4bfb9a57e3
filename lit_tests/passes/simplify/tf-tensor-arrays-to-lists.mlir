// RUN: tf2iree opt %s --pass-pipeline=tf-tensor-arrays-to-lists --split-input-file --verify-diagnostics | filecheck %s

!array = tensor<2x!tf_type.resource>

// CHECK-LABEL: @flow_through_a_branch
// CHECK: %[[EMPTY:.*]] = "tf.TensorListReserve"(%{{.*}}, %arg1)
// CHECK: %[[LIST:.*]] = "tf.IfRegion"
// CHECK-NEXT: "tf.TensorListSetItem"(%[[EMPTY]], %arg1, %arg2) {{.*}}resize_if_index_out_of_bounds = true
// CHECK: }) : (tensor<i1>) -> tensor<*x!tf_type.variant>
// CHECK-NEXT: "tf.TensorListGetItem"(%[[LIST]], %arg1,
func.func @flow_through_a_branch(%c: tensor<i1>, %i: tensor<i32>, %x: tensor<3xf32>) -> tensor<3xf32> {
  %array, %flow = "tf.TensorArrayV3"(%i) {dtype = f32, dynamic_size = true, element_shape = #tf_type.shape<3>} : (tensor<i32>) -> (!array, tensor<f32>)
  %0 = "tf.IfRegion"(%c) ({
    %1 = "tf.TensorArrayWriteV3"(%array, %i, %x, %flow) : (!array, tensor<i32>, tensor<3xf32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%flow) : (tensor<f32>) -> ()
  }) : (tensor<i1>) -> tensor<f32>
  %2 = "tf.TensorArrayReadV3"(%array, %i, %0) : (!array, tensor<i32>, tensor<f32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @with_a_gradient
// CHECK-NEXT: "tf.TensorArrayV3"
func.func @with_a_gradient(%i: tensor<i32>) {
  %array, %flow = "tf.TensorArrayV3"(%i) {dtype = f32} : (tensor<i32>) -> (!array, tensor<f32>)
  %0:2 = "tf.TensorArrayGradV3"(%array, %flow) : (!array, tensor<f32>) -> (!array, tensor<f32>)
  return
}
