// RUN: tf2iree opt %s --pass-pipeline=tf-specialize-unknown-ranks --split-input-file --verify-diagnostics | filecheck %s

// CHECK: (%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<2xf32>) -> tensor<f32> attributes {tf2iree.rank_variant, tf_saved_model.exported_names = ["f"]}
// CHECK: (%arg0: tensor<?xf32>, %arg1: tensor<?xi32>, %arg2: tensor<2xf32>) {{.*}} ["f$1"]
// CHECK: (%arg0: tensor<?x?x?x?xf32>, {{.*}} ["f$4"]
// CHECK-NOT: tensor<*x
func.func @any(%x: tensor<*xf32>, %n: tensor<*xi32>, %y: tensor<2xf32>) -> tensor<*xf32>
    attributes {tf_saved_model.exported_names = ["f"]} {
  return %x : tensor<*xf32>
}

// CHECK: @ranked(%arg0: tensor<?xi1>) attributes {tf_saved_model.exported_names = ["f$5"]}
func.func @ranked(%x: tensor<?xi1>) attributes {tf_saved_model.exported_names = ["f$1"]} {
  return
}
