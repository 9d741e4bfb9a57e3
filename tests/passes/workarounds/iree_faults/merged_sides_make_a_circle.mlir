// The sides become one dispatch of a chosen tensor, in the same batch as the one that makes %y.
// WORKAROUND: guard-carried-tensors
// FAULT: circular dependency
func.func @main(%x: tensor<2xf32>, %count: tensor<i32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %empty = tensor.empty() : tensor<2xf32>
  %y = arith.addf %x, %x : tensor<2xf32>
  %zero = arith.constant 0 : i32
  %twice = arith.addi %count, %count : tensor<i32>
  %n = tensor.extract %twice[] : tensor<i32>
  %is_positive = arith.cmpi sgt, %n, %zero : i32
  cf.cond_br %is_positive, ^first, ^second
^first:
  %a = linalg.map { arith.negf } ins(%x : tensor<2xf32>) outs(%empty : tensor<2xf32>)
  cf.br ^join(%a : tensor<2xf32>)
^second:
  %b = linalg.map { arith.negf } ins(%y : tensor<2xf32>) outs(%empty : tensor<2xf32>)
  cf.br ^join(%b : tensor<2xf32>)
^join(%chosen: tensor<2xf32>):
  %other = math.absf %y : tensor<2xf32>
  return %chosen, %other : tensor<2xf32>, tensor<2xf32>
}
