// Package cast holds, in plain Go, the conversions that do not involve float32.
// Like package generic, it checks nothing.
package cast
