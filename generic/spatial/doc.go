// Package spatial has the plain definitions of the kernels for pooling and
// resizing. Like package generic, it checks nothing.
package spatial
