// RUN: tf2iree opt %s --pass-pipeline=copy-jump-operands | filecheck %s

// CHECK-LABEL: func.func @jump
func.func @jump(%x: tensor<2xf32>, %n: index) -> (tensor<2xf32>, tensor<2xf32>, index) {
  // CHECK: %[[COPY:.*]] = linalg.generic {{.*}} ins(%arg0
  // CHECK: cf.br ^bb1(%[[COPY]], %arg1
  cf.br ^end(%x, %n : tensor<2xf32>, index)
^end(%y: tensor<2xf32>, %m: index):
  // CHECK: return %arg0
  return %x, %y, %m : tensor<2xf32>, tensor<2xf32>, index
}
