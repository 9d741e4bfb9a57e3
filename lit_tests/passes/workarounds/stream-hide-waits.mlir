// RUN: tf2iree opt %s --pass-pipeline=stream-hide-waits | filecheck %s

// CHECK-LABEL: @loops
util.func public @loops(%start: !stream.timepoint, %again: i1, %n: index) -> !stream.timepoint {
  // CHECK-NEXT: %[[START:.*]] = util.optimization_barrier %arg0
  // CHECK-NEXT: cf.br ^bb1(%[[START]], %arg2 :
  cf.br ^loop(%start, %n : !stream.timepoint, index)
^loop(%last: !stream.timepoint, %size: index):
  // CHECK: %[[BOTH:.*]] = stream.timepoint.join
  %both = stream.timepoint.join max(%last, %start) => !stream.timepoint
  // CHECK-NEXT: %[[NEXT:.*]] = util.optimization_barrier %[[BOTH]]
  // CHECK-NEXT: cf.cond_br %arg1, ^bb1(%[[NEXT]],
  cf.cond_br %again, ^loop(%both, %size : !stream.timepoint, index), ^end
^end:
  // CHECK: util.return %[[BOTH]]
  util.return %both : !stream.timepoint
}
