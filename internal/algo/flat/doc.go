// Package flat holds the operators that take more than one dispatch call: it
// picks a method by shape, borrows scratch, and cuts long rows into blocks.
// Package kernels and the packages above it share them, each after its own checks.
//
// Every function takes the level that its caller read, and valid arguments.
package flat
