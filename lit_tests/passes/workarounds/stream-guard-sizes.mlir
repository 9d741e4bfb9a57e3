// RUN: tf2iree opt %s --pass-pipeline=stream-guard-sizes | filecheck %s

// CHECK-LABEL: @aligns
util.func public @aligns(%size: index, %alignment: index) -> index {
  // CHECK-NEXT: %[[MOST:.*]] = arith.constant 4611686018427387904
  // CHECK-NEXT: %[[BOUNDED:.*]] = arith.minui %arg0, %[[MOST]]
  // CHECK-NEXT: util.align %[[BOUNDED]], %arg1
  %aligned = util.align %size, %alignment : index
  util.return %aligned : index
}

// CHECK-LABEL: @hides
util.func public @hides(%buffer: !stream.resource<external>, %n: index)
    -> (!stream.resource<external>, index) {
  // CHECK-NEXT: %[[HIDDEN:.*]]:2 = util.optimization_barrier
  // CHECK-NEXT: %[[SIZE:.*]] = stream.resource.size %[[HIDDEN]]#0
  // CHECK: %[[VIEW:.*]] = stream.resource.subview %[[HIDDEN]]#0
  // CHECK-NEXT: util.return %[[VIEW]], %[[HIDDEN]]#1
  %hidden:2 = util.optimization_barrier %buffer, %n : !stream.resource<external>, index
  util.return %hidden#0, %hidden#1 : !stream.resource<external>, index
}
