// Package overlap holds the measures of overlap that go beyond IoU in plain Go,
// as fallback and oracle. Like package generic, it checks nothing.
package overlap
