//go:build amd64 || arm64

package main

// fuseOnly runs rounds of peakChains multiply-adds on vectors of so many float32.
func fuseOnly(rounds, lanes int)
