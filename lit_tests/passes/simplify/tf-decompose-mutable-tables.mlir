// RUN: tf2iree opt %s --pass-pipeline=tf-decompose-mutable-tables | filecheck %s

!keys = tensor<!tf_type.resource<tensor<?x!tf_type.string>>>
!values = tensor<!tf_type.resource<tensor<?xi32>>>
!table = tensor<!tf_type.resource>
!text = tensor<2x!tf_type.string>

// CHECK-LABEL: @insert_and_find
// CHECK-NOT: _MutableTable
// CHECK: %[[NEW:.*]]:2 = "tf._TableInsert"({{.*}}, %arg2, %arg3)
// CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %[[NEW]]#0)
// CHECK-NEXT: "tf.AssignVariableOp"(%arg1, %[[NEW]]#1)
// CHECK: %[[FOUND:.*]] = "tf._TableFind"({{.*}}, %arg2, %arg3)
// CHECK-NEXT: return %[[FOUND]]
func.func @insert_and_find(%keys: !keys, %values: !values, %words: !text, %ids: tensor<2xi32>) -> tensor<2xi32> {
  %table = "tf._MutableTable"(%keys, %values) : (!keys, !values) -> !table
  "tf.LookupTableInsertV2"(%table, %words, %ids) : (!table, !text, tensor<2xi32>) -> ()
  %0 = "tf.LookupTableFindV2"(%table, %words, %ids) : (!table, !text, tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
