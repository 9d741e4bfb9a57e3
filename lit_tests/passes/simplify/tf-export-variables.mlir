// RUN: tf2iree opt %s --pass-pipeline=tf-export-variables | filecheck %s
// RUN: tf2iree opt %s --pass-pipeline='tf-export-variables{assignable=gain}' | filecheck %s --check-prefix=ASSIGNABLE
// RUN: not tf2iree opt %s --pass-pipeline='tf-export-variables{assignable=scal}' 2>&1 | filecheck %s --check-prefix=UNKNOWN

// UNKNOWN: there is no variable 'scal' (the model has 'count', 'gain', 'scale'); did you mean 'scale'?

// CHECK: tf2iree.variables = "{{.*}}count{{.*}}is_folded\22:false{{.*}}scale{{.*}}is_folded\22:true,\22aliases\22:[\22gain\22]
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "a", type = tensor<f32>, value = dense<0.0> : tensor<f32>, tf_saved_model.exported_names = ["count"]} : () -> ()
  // ASSIGNABLE: {is_mutable, sym_name = "b"
  "tf_saved_model.global_tensor"() {sym_name = "b", type = tensor<f32>, value = dense<2.0> : tensor<f32>, tf_saved_model.exported_names = ["scale", "gain"]} : () -> ()
  func.func @f(%a: tensor<!tf_type.resource> {tf_saved_model.bound_input = @a},
               %b: tensor<!tf_type.resource> {tf_saved_model.bound_input = @b}) {
    %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource>) -> tensor<f32>
    "tf.AssignVariableOp"(%a, %0) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
    return
  }
  // CHECK: func.func @"variables/count/get"({{.*}}bound_input = @a{{.*}}exported_names = ["variables/count/get"]
  // CHECK-NEXT: tf.ReadVariableOp
  // CHECK: func.func @"variables/count/set"({{.*}}bound_input = @a{{.*}}exported_names = ["variables/count/set"]
  // CHECK-NEXT: tf.AssignVariableOp
  // CHECK-NOT: func.func
  // ASSIGNABLE: func.func @"variables/scale/get"
  // ASSIGNABLE: func.func @"variables/scale/set"
}
