// Package generic is every kernel in plain Go. It runs where there is no
// assembly, and it is the oracle that the assembly is tested against, so it is
// written for the eye and shares no polynomial or trick with it.
//
// It is plumbing: its functions take their arguments as already checked.
package generic
