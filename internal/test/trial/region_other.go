//go:build !unix

package trial

// guardedRegion has no guard pages here: only the canaries watch the ends.
func guardedRegion(size int) []byte { return make([]byte, size) }
