//go:build !amd64 && !arm64

package main

// fuseOnly is never called where there is no vector back end.
func fuseOnly(_, _ int) {}
