// The loop takes a tensor that it does not also give.
// WORKAROUND: flatten-control-flow
// CALL: main 1xf32=1 1xf32=5
// FAULT: \Acrashed
// RIGHT: [8.0]
func.func @main(%x: tensor<1xf32>, %limit: tensor<1xf32>) -> tensor<1xf32> {
  %zero = arith.constant 0 : index
  %end = scf.while (%y = %x, %room = %limit) : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32> {
    %left = tensor.extract %room[%zero] : tensor<1xf32>
    %nothing = arith.constant 0.0 : f32
    %goes_on = arith.cmpf ogt, %left, %nothing : f32
    scf.condition(%goes_on) %y : tensor<1xf32>
  } do {
  ^bb0(%y: tensor<1xf32>):
    %twice = arith.addf %y, %y : tensor<1xf32>
    %room = arith.subf %limit, %twice : tensor<1xf32>
    scf.yield %twice, %room : tensor<1xf32>, tensor<1xf32>
  }
  return %end : tensor<1xf32>
}
