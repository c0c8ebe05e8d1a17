// Package lanes is the root of a library for neural networks, without cgo. It holds no code. To run a model, start at
// [github.com/lanes/lanes/graph/onnx]; to call a kernel, at [github.com/lanes/lanes/kernels].
package lanes

//go:generate go run -C gen .
