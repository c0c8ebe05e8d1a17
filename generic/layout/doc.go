// Package layout has the plain definitions of the kernels for broadcast and
// strided tensors. Like package generic, it checks nothing.
package layout
