// RUN: tf2iree opt %s --pass-pipeline=record-state-use | filecheck %s

util.global private mutable @count = dense<0> : tensor<i32>
util.global private mutable @hidden = dense<0> : tensor<i32>
util.global private @fixed = dense<0> : tensor<i32>

// CHECK: @"variables/count/set"{{.*}} tf2iree.state = "writes"
func.func @"variables/count/set"(%x: tensor<i32>) attributes {iree.reflection = {tf2iree = ""}} {
  util.global.store %x, @count : tensor<i32>
  return
}

// CHECK: @constant{{.*}} tf2iree.state = "none"
func.func @constant() -> tensor<i32> attributes {iree.reflection = {tf2iree = ""}} {
  %0 = util.global.load @fixed : tensor<i32>
  return %0 : tensor<i32>
}

func.func private @read() -> tensor<i32> {
  %0 = util.global.load @count : tensor<i32>
  return %0 : tensor<i32>
}

// CHECK: @through_a_call{{.*}} tf2iree.state = "reads"
func.func @through_a_call() -> tensor<i32> attributes {iree.reflection = {tf2iree = ""}} {
  %0 = call @read() : () -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK: @without_accessors{{.*}} tf2iree.state = "writes"
func.func @without_accessors() -> tensor<i32> attributes {iree.reflection = {tf2iree = ""}} {
  %0 = util.global.load @hidden : tensor<i32>
  return %0 : tensor<i32>
}
