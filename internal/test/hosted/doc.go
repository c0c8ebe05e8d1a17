// Package hosted holds the tests of living in someone else's process: huge
// slices, profilers, the race detector and the garbage collector.
package hosted
