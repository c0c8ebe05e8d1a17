// Package index has, in plain Go, the kernels that move rows and elements to and from
// computed places. Like package generic, it checks nothing.
package index
