// RUN: tf2iree opt %s --pass-pipeline=vulkan-keep-rounding | filecheck %s

// CHECK-LABEL: @f
spirv.func @f(%x: f32, %one: f32) -> f32 "None" {
  // CHECK-NEXT: spirv.FAdd {{.*}}no_contraction
  // CHECK-NEXT: spirv.FSub {{.*}}no_contraction
  %0 = spirv.FAdd %x, %one : f32
  %1 = spirv.FSub %0, %one : f32
  // CHECK-NOT: no_contraction
  %2 = spirv.FMul %1, %x : f32
  %3 = spirv.FAdd %2, %one : f32
  spirv.ReturnValue %3 : f32
}
