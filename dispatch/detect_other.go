//go:build purego || !(amd64 || arm64)

package dispatch

import "runtime"

// detect returns the levels that can run, and why there is no better one.
func detect() ([]Level, string) {
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" {
		return []Level{Generic}, "built with the purego tag"
	}
	return []Level{Generic}, "there is no assembly for " + runtime.GOARCH
}
