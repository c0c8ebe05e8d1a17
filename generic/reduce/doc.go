// Package reduce has reductions, running sums and the search for the best element in
// plain Go. Like package generic, it is the fallback and the oracle, and checks nothing.
package reduce
