// Package norm has the last step of the normalisations in plain Go. Like package
// generic, it is the fallback and the oracle, and checks nothing.
package norm
