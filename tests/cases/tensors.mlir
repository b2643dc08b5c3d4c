// Returns [[7, 10], [15, 22]], flattened, and its last element.
func.func @square(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x2xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
func.func @main() -> (tensor<4xf32>, f32) {
  %c3 = arith.constant 3 : index
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %r = call @square(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %flat = tensor.collapse_shape %r [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %last = tensor.extract %flat[%c3] : tensor<4xf32>
  return %flat, %last : tensor<4xf32>, f32
}
