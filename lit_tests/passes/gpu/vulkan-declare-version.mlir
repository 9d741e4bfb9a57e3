// RUN: tf2iree opt %s --pass-pipeline=vulkan-declare-version | filecheck %s

// CHECK: spirv.module @early Logical GLSL450 requires #spirv.vce<v1.5, [Shader], []>
spirv.module @early Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {}

// CHECK: spirv.module @later Logical GLSL450 requires #spirv.vce<v1.6, [Shader], []>
spirv.module @later Logical GLSL450 requires #spirv.vce<v1.6, [Shader], []> {}
