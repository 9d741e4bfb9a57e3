// RUN: tf2iree opt %s --pass-pipeline=vulkan-require-features | filecheck %s

// CHECK: hal.device.query{{.*}} key("vulkan.feature" :: "shader_float64")
// CHECK: "the device lacks shaderFloat64, which the model needs for float64"
// CHECK-NOT: hal.device.query

// A SPIR-V header, and the capabilities Shader (1) and Float64 (10).
hal.executable private @shaders {
  hal.executable.binary public @spirv <format = "vulkan-spirv-fb", data = dense<"0x03022307000501000000000000000000000000001100020001000000110002000A000000"> : vector<36xi8>>
}

// CHECK: \22features\22:[\22shaderFloat64\22]
util.func public @main() attributes {iree.reflection = {tf2iree.target = "{\"version\":1,\"name\":\"vulkan\",\"architecture\":\"generic\",\"features\":[],\"iree_release\":\"3.14\"}"}} {
  util.return
}
