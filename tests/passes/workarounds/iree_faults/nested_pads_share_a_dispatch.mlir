// Both pads are merged into the dispatch that negates.
// WORKAROUND: fence-nested-pads
// CALL: main 2xf32=1,2
// FAULT: \Afailed.*write affecting operations on global resources
// RIGHT: [0.0, 7.0, -1.0, -2.0, 7.0, 0.0]
#same = affine_map<(i) -> (i)>
#map = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
func.func @main(%x: tensor<2xf32>) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f32
  %seven = arith.constant 7.0 : f32
  %blank = tensor.empty() : tensor<2xf32>
  %negated = linalg.generic #map ins(%x : tensor<2xf32>) outs(%blank : tensor<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %y = arith.negf %in : f32
    linalg.yield %y : f32
  } -> tensor<2xf32>
  %once = tensor.pad %negated low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %seven : f32
  } : tensor<2xf32> to tensor<4xf32>
  %twice = tensor.pad %once low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %twice : tensor<6xf32>
}
