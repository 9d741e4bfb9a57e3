// RUN: tf2iree opt %s --pass-pipeline='record-target{cpu=x86-64-v3}' | filecheck %s
// RUN: not tf2iree opt %s --pass-pipeline='record-target{cpu=x86-64-v9}' 2>&1 | filecheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: unknown CPU 'x86-64-v9'; did you mean 'x86-64-v

// CHECK: func.func @first() {
func.func @first() {
  return
}

// CHECK: func.func @last() attributes {iree.reflection = {abi = "sip", tf2iree.target = "{{.*}}x86_64{{.*}}avx2
// CHECK-NOT: avx512
func.func @last() attributes {iree.reflection = {abi = "sip"}} {
  return
}

// CHECK: func.func private @helper() {
func.func private @helper() {
  return
}
