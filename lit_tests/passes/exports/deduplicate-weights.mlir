// RUN: tf2iree opt %s --pass-pipeline=deduplicate-weights | filecheck %s

// CHECK: util.global private mutable @state = dense_resource<first>
util.global private mutable @state = dense_resource<first> : tensor<2xi8>

// CHECK-LABEL: func.func @main
func.func @main() -> (tensor<2xi8>, tensor<2xi8>, tensor<1x2xi8>) {
  // CHECK-NEXT: dense_resource<first> : tensor<2xi8>
  %same = arith.constant dense_resource<same> : tensor<2xi8>
  %unused = arith.constant dense_resource<unused> : tensor<2xi8>
  // CHECK-NEXT: dense_resource<other_bytes>
  %other_bytes = arith.constant dense_resource<other_bytes> : tensor<2xi8>
  // CHECK-NEXT: dense_resource<other_type>
  %other_type = arith.constant dense_resource<other_type> : tensor<1x2xi8>
  return %same, %other_bytes, %other_type : tensor<2xi8>, tensor<2xi8>, tensor<1x2xi8>
}

// CHECK-NOT: same:
// CHECK-NOT: unused:
{-# dialect_resources: { builtin: {
  first: "0x010000000102", same: "0x010000000102", unused: "0x010000000909",
  other_bytes: "0x010000000103", other_type: "0x010000000102"
} } #-}
