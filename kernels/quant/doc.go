// Package quant takes a network from quantisation-aware training to int8.
//
//   - [Quantize], [Dequantize] and [QuantizeDequantize] are symmetric quantisation
//     to 2 to 16 bits, as in Paddle. [StraightThrough] is its gradient.
//   - [QuantizeAffine], [QuantizeChannels] and their inverses are the 8-bit
//     quantisation of ONNX, with a zero point.
//   - A [Quantizer] finds the scale of one tensor by a [Rule].
//   - A [Model] does so for all tensors of a network, by name, then freezes its
//     weights and converts them to int8. A [Layer] of it runs on integers.
//   - A [Histogram] finds the range of a tensor from samples, and [Noise] measures what is lost.
//     [WeightScales], [RefineScales], [ImproveRounding] and [CorrectBias] round weights by channel.
//   - [MatMul] and [MatMulDequantize] are the exact 8-bit matrix product.
//   - [Unpack] and [DecodeBlocks] read weights of 2 or 4 bits, and GGML's blocks.
//
// The rules of package kernels hold, and its errors are used. Every result has
// the same bits on every CPU, but for the payloads of NaNs. Large tensors are
// split over the workers of package dispatch, which changes no result.
package quant
