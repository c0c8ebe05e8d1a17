// Package sequence has what attention and recurrent cells do between their matrix products,
// in plain Go. Like package generic, it is the fallback and the oracle, and checks nothing.
package sequence
