// Package graph runs neural networks on the kernels. Build a [Graph] in Go, or read one
// with package onnx; [Graph.Compile] turns it into a [Program].
//
// Every error wraps one of those of package kernels, or is that of the context.
package graph
