// RUN: tf2iree opt %s --pass-pipeline=fold-slices --split-input-file | filecheck %s

// Each slice is one of the parts, so nothing is joined.
// CHECK-LABEL: func.func @parts
// CHECK-NEXT: return %arg0, %arg1
func.func @parts(%cache: tensor<2x7xf32>, %new: tensor<2x1xf32>) -> (tensor<2x7xf32>, tensor<2x1xf32>) {
  %blank = tensor.empty() : tensor<2x8xf32>
  %half = tensor.insert_slice %cache into %blank[0, 0] [2, 7] [1, 1] : tensor<2x7xf32> into tensor<2x8xf32>
  %joined = tensor.insert_slice %new into %half[0, 7] [2, 1] [1, 1] : tensor<2x1xf32> into tensor<2x8xf32>
  %old = tensor.extract_slice %joined[0, 0] [2, 7] [1, 1] : tensor<2x8xf32> to tensor<2x7xf32>
  %last = tensor.extract_slice %joined[0, 7] [2, 1] [1, 1] : tensor<2x8xf32> to tensor<2x1xf32>
  return %old, %last : tensor<2x7xf32>, tensor<2x1xf32>
}

// -----

// This slice cuts through a part.
// CHECK-LABEL: func.func @shifted
// CHECK: tensor.extract_slice
func.func @shifted(%cache: tensor<2x7xf32>, %new: tensor<2x1xf32>) -> tensor<2x7xf32> {
  %blank = tensor.empty() : tensor<2x8xf32>
  %half = tensor.insert_slice %cache into %blank[0, 0] [2, 7] [1, 1] : tensor<2x7xf32> into tensor<2x8xf32>
  %joined = tensor.insert_slice %new into %half[0, 7] [2, 1] [1, 1] : tensor<2x1xf32> into tensor<2x8xf32>
  %later = tensor.extract_slice %joined[0, 1] [2, 7] [1, 1] : tensor<2x8xf32> to tensor<2x7xf32>
  return %later : tensor<2x7xf32>
}
