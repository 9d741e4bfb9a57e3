// The second result gets the offset that it has behind an empty one, whichever branch runs.
// WORKAROUND: stream-guard-sizes
// CALL: main 2xf32=5,6 i32=2 1
// FAULT: \A\[-5\.0, -6\.0\] \[-5\.0, -6\.0\]
// RIGHT: [-5.0, -6.0] [5.0, 6.0]
func.func @main(%x: tensor<?xf32>, %count: tensor<i32>, %finds: i1)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %a, %b = scf.if %finds -> (tensor<?xf32>, tensor<?xf32>) {
    %number = tensor.extract %count[] : tensor<i32>
    %size = arith.index_cast %number : i32 to index
    %part = tensor.extract_slice %x[0] [%size] [1] : tensor<?xf32> to tensor<?xf32>
    %negative = arith.negf %part : tensor<?xf32>
    %absolute = math.absf %part : tensor<?xf32>
    scf.yield %negative, %absolute : tensor<?xf32>, tensor<?xf32>
  } else {
    %nothing = flow.tensor.empty : tensor<?xf32>{%zero}
    scf.yield %nothing, %nothing : tensor<?xf32>, tensor<?xf32>
  }
  return %a, %b : tensor<?xf32>, tensor<?xf32>
}
