// The list's size is taken from the cast, so the wrong branch runs, and reads past its end.
// WORKAROUND: guard-carried-tensors
// CALL: main 2xf32=1,2 1
// FAULT: ^\[-2\.0, -4\.0, \S+\]$
// RIGHT: [-1.0, -2.0]
func.func @main(%x: tensor<?xf32>, %count: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %start = math.absf %x : tensor<?xf32>
  %list = scf.for %i = %zero to %count step %one iter_args(%y = %start) -> tensor<?xf32> {
    %negative = arith.negf %y : tensor<?xf32>
    scf.yield %negative : tensor<?xf32>
  }
  %size = tensor.dim %list, %zero : tensor<?xf32>
  %fits = arith.cmpi eq, %size, %three : index
  %end = scf.if %fits -> tensor<?xf32> {
    %fixed = tensor.cast %list : tensor<?xf32> to tensor<3xf32>
    %twice = arith.addf %fixed, %fixed : tensor<3xf32>
    %open = tensor.cast %twice : tensor<3xf32> to tensor<?xf32>
    scf.yield %open : tensor<?xf32>
  } else {
    %floor = math.floor %list : tensor<?xf32>
    scf.yield %floor : tensor<?xf32>
  }
  return %end : tensor<?xf32>
}
