// RUN: tf2iree opt %s --pass-pipeline=find-quantized-layers | filecheck %s

#same = affine_map<(d0, d1) -> (d0, d1)>

// As Keras's `quantize("int8")` has it.
// CHECK-LABEL: func.func @bytes
// CHECK: %[[W:.*]] = "nn.dequantize"({{.*}} (tensor<32x64xi8>,
// CHECK: %[[X:.*]] = "nn.quantize"({{.*}} {high = 127 : i64, low = -128 : i64}
// CHECK: %[[Y:.*]] = "nn.contract"(%[[X]], %[[W]],
// CHECK: return %[[Y]]
func.func @bytes(%x: tensor<8x32xi8>) -> tensor<8x64xf32> {
  %w = arith.constant dense<-100> : tensor<32x64xi32>
  %for_words = tensor.empty() : tensor<8x32xi32>
  %words = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<8x32xi8>) outs(%for_words : tensor<8x32xi32>) {
  ^bb0(%in: i8, %out: i32):
    %word = arith.extsi %in : i8 to i32
    linalg.yield %word : i32
  } -> tensor<8x32xi32>
  %for_sums = tensor.empty() : tensor<8x64xi32>
  %sums = "nn.contract"(%words, %w, %for_sums) {subscripts = "mk,kn->mn"} : (tensor<8x32xi32>, tensor<32x64xi32>, tensor<8x64xi32>) -> tensor<8x64xi32>
  %for_floats = tensor.empty() : tensor<8x64xf32>
  %floats = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%sums : tensor<8x64xi32>) outs(%for_floats : tensor<8x64xf32>) {
  ^bb0(%in: i32, %out: f32):
    %float = arith.sitofp %in : i32 to f32
    linalg.yield %float : f32
  } -> tensor<8x64xf32>
  return %floats : tensor<8x64xf32>
}
