// RUN: tf2iree opt %s --pass-pipeline=cuda-keep-nan | filecheck %s

// CHECK: %[[WINS:.*]] = arith.cmpf ugt, %arg0, %arg1
// CHECK: %[[GREATER:.*]] = arith.select %[[WINS]], %arg0, %arg1
// CHECK: %[[IS_NAN:.*]] = arith.cmpf uno, %arg1, %arg1
// CHECK: arith.select %[[IS_NAN]], %arg1, %[[GREATER]]
func.func @maximum(%a: f32, %b: f32) -> f32 {
  %0 = arith.maximumf %a, %b : f32
  return %0 : f32
}
