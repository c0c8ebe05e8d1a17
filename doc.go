// Package lanes is the root of a library of SIMD kernels, without cgo, for the
// tensor work around neural networks. It holds no code: start at
// [github.com/lanes/lanes/kernels].
package lanes

//go:generate go run -C gen .
