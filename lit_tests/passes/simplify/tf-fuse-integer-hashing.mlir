// RUN: tf2iree opt %s --pass-pipeline=tf-fuse-integer-hashing | filecheck %s

// CHECK-LABEL: func.func @integers
// CHECK:         %[[BUCKETS:.+]] = "tf._TensorToHashBucketFast"(%arg0) {num_buckets = 7 : i64}
// CHECK-NEXT:    return %[[BUCKETS]]
func.func @integers(%ids: tensor<?xi32>) -> tensor<?xi64> {
  %0 = "tf.AsString"(%ids) {width = -1} : (tensor<?xi32>) -> tensor<?x!tf_type.string>
  %1 = "tf.StringToHashBucketFast"(%0) {num_buckets = 7} : (tensor<?x!tf_type.string>) -> tensor<?xi64>
  return %1 : tensor<?xi64>
}

// CHECK-LABEL: func.func @floats_and_padded_integers
// CHECK-COUNT-2: "tf.StringToHashBucketFast"
func.func @floats_and_padded_integers(%x: tensor<?xf32>, %ids: tensor<?xi32>) -> (tensor<?xi64>, tensor<?xi64>) {
  %0 = "tf.AsString"(%x) : (tensor<?xf32>) -> tensor<?x!tf_type.string>
  %1 = "tf.StringToHashBucketFast"(%0) {num_buckets = 7} : (tensor<?x!tf_type.string>) -> tensor<?xi64>
  %2 = "tf.AsString"(%ids) {width = 4} : (tensor<?xi32>) -> tensor<?x!tf_type.string>
  %3 = "tf.StringToHashBucketFast"(%2) {num_buckets = 7} : (tensor<?x!tf_type.string>) -> tensor<?xi64>
  return %1, %3 : tensor<?xi64>, tensor<?xi64>
}
