// Package quantize rewrites a float graph into one that runs on 8-bit integers.
//
// [Quantize] does it all, from samples of the inputs. The stages are those of Paddle's QuantizeTranspiler:
//
//   - [Insert] puts fake quantisation before each product and convolution, and each
//     [Training.Step] runs the graph and moves the scales by a rule of package quant.
//   - [Training.Freeze] fixes the scales, and rounds the weights to integers.
//   - [Frozen.ConvertToInt8] gives a graph of standard ONNX operators, with the weights in bytes.
//
// [Calibrate] is another way to a [Frozen] model, and the one that keeps a trained network accurate: it finds
// better ranges, and leaves in float the layers that would do the most harm.
//
// No function changes the graph that it is given. What it returns has nodes of its own, and shares values with it.
package quantize
