// The branch becomes a choice for each element, which has the size of only one of the two tensors.
// WORKAROUND: guard-carried-tensors
// CALL: main 2xf32=1,2 3xf32=3,4,5
// FAULT: exceeds backing buffer
// RIGHT: [-3.0, -4.0, -5.0] [-1.0, -2.0]
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<?xf32>
  %m = tensor.dim %y, %zero : tensor<?xf32>
  %a = arith.negf %x : tensor<?xf32>
  %b = arith.negf %y : tensor<?xf32>
  %is_longer = arith.cmpi sgt, %n, %m : index
  %ends:2 = scf.if %is_longer -> (tensor<?xf32>, tensor<?xf32>) {
    scf.yield %a, %b : tensor<?xf32>, tensor<?xf32>
  } else {
    scf.yield %b, %a : tensor<?xf32>, tensor<?xf32>
  }
  return %ends#0, %ends#1 : tensor<?xf32>, tensor<?xf32>
}
