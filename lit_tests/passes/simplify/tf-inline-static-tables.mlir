// RUN: tf2iree opt %s --pass-pipeline=tf-inline-static-tables --split-input-file --verify-diagnostics | filecheck %s

!table = tensor<!tf_type.resource>
!text = tensor<2x!tf_type.string>

// CHECK-LABEL: @numeric
// CHECK-NOT: Table
// CHECK: dense<[1, 5]>
// CHECK-NEXT: dense<[10, 50]>
// CHECK: "tf.LowerBound"
// CHECK: %[[FOUND:.*]] = "tf.SelectV2"({{.*}}, %arg1)
// CHECK-NEXT: return %[[FOUND]]
func.func @numeric(%wanted: tensor<?xi32>, %default: tensor<i32>) -> tensor<?xi32> {
  %keys = "tf.Const"() {value = dense<[5, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %values = "tf.Const"() {value = dense<[50, 10]> : tensor<2xi32>} : () -> tensor<2xi32>
  %table = "tf.HashTableV2"() : () -> !table
  "tf.LookupTableImportV2"(%table, %keys, %values) : (!table, tensor<2xi32>, tensor<2xi32>) -> ()
  %0 = "tf.LookupTableFindV2"(%table, %wanted, %default) : (!table, tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @strings
// CHECK-NEXT: "tf._TableFind"(%arg0, %arg1, %arg0, %arg2)
func.func @strings(%words: !text, %ids: tensor<2xi32>, %default: tensor<i32>) -> tensor<2xi32> {
  %table = "tf.HashTableV2"() : () -> !table
  "tf.LookupTableImportV2"(%table, %words, %ids) : (!table, !text, tensor<2xi32>) -> ()
  %0 = "tf.LookupTableFindV2"(%table, %words, %default) : (!table, !text, tensor<i32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @never_looked_into
// CHECK-NEXT: return
func.func @never_looked_into(%file: tensor<!tf_type.string>) {
  %table = "tf.HashTableV2"() : () -> !table
  "tf.InitializeTableFromTextFileV2"(%table, %file) : (!table, tensor<!tf_type.string>) -> ()
  return
}
