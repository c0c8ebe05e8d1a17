// Package maths holds the elementary functions, powers and remainders in plain Go,
// as fallback and oracle. Like package generic, it checks nothing.
package maths
