// No dialect says how "vendor.fft" uses its tensor, so one-shot-bufferize fails on it.
func.func @spectrum(%signal: tensor<256xf32>, %gain: f32) -> tensor<256xf32> {
  %one = arith.constant 1.0 : f32
  %scale = arith.mulf %gain, %one : f32
  %scales = tensor.splat %scale : tensor<256xf32>
  %scaled = arith.mulf %signal, %scales : tensor<256xf32>
  %bins = "vendor.fft"(%scaled) : (tensor<256xf32>) -> tensor<256xf32>
  return %bins : tensor<256xf32>
}
