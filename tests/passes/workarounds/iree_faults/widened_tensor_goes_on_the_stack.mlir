// The cast is repeated inside the gathering dispatch, whole.
// WORKAROUND: fence-widened-reads
// CALL: main 100000xi8=1,2,3 3
// FAULT: \Afailed.*stack allocation
// RIGHT: [6.0]
#same = affine_map<(i) -> (i)>
#each = {indexing_maps = [#same], iterator_types = ["parallel"]}
#map = {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
func.func @main(%x: tensor<100000xi8>, %count: index) -> tensor<1xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %nothing = arith.constant 0.0 : f32
  %blank = tensor.empty() : tensor<100000xf32>
  %wide = linalg.generic #map ins(%x : tensor<100000xi8>) outs(%blank : tensor<100000xf32>) {
  ^bb0(%in: i8, %out: f32):
    %float = arith.sitofp %in : i8 to f32
    linalg.yield %float : f32
  } -> tensor<100000xf32>
  %single = tensor.empty() : tensor<1xf32>
  %total = linalg.generic #each outs(%single : tensor<1xf32>) {
  ^bb0(%out: f32):
    %last = scf.for %i = %zero to %count step %one iter_args(%sum = %nothing) -> f32 {
      %item = tensor.extract %wide[%i] : tensor<100000xf32>
      %next = arith.addf %sum, %item : f32
      scf.yield %next : f32
    }
    linalg.yield %last : f32
  } -> tensor<1xf32>
  return %total : tensor<1xf32>
}
