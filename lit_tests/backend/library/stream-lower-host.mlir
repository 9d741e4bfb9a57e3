// RUN: tf2iree opt %s --pass-pipeline='stream-lower-host{prefix=demo_}' | filecheck %s

// CHECK: tf2iree.constants = "#util.composite<0xi8, []>"
// CHECK: hal.executable private @demo
// CHECK-DAG: llvm.mlir.alias external @demo_create
// CHECK-DAG: llvm.mlir.alias external @demo_destroy

// The buffer that a loop hands on is retained for the jump, and the old one let go.
// CHECK-LABEL: llvm.func internal @body.grow
// CHECK: llvm.call @allocate
// CHECK: llvm.call @retain
// CHECK-NEXT: llvm.call @clear
// CHECK-NOT: stream.
util.func private @grow(%first: !stream.resource<transient>, %size: index, %again: i1) {
  cf.br ^loop(%first : !stream.resource<transient>)
^loop(%old: !stream.resource<transient>):
  %new = stream.resource.alloc uninitialized : !stream.resource<transient>{%size}
  cf.cond_br %again, ^loop(%new : !stream.resource<transient>), ^end
^end:
  util.return
}
