//go:build race

// Package race tells the race detector what assembly reads and writes, which
// it cannot see. Without -race its functions compile to nothing.
package race

import (
	"runtime"
	"unsafe"

	"github.com/lanes/lanes/internal/elem"
)

// Enabled reports whether the race detector is on.
const Enabled = true

// Read reports a read of all of s.
func Read[T elem.Element](s []T) { ReadRows(s, len(s), len(s)) }

// Write reports a write to all of s.
func Write[T elem.Element](s []T) { WriteRows(s, len(s), len(s)) }

// ReadRows reports a read of the first width elements of every stride.
func ReadRows[T elem.Element](s []T, width, stride int) {
	report(runtime.RaceReadRange, s, width, stride)
}

// WriteRows reports a write to the first width elements of every stride.
func WriteRows[T elem.Element](s []T, width, stride int) {
	report(runtime.RaceWriteRange, s, width, stride)
}

func report[T elem.Element](access func(unsafe.Pointer, int), s []T, width, stride int) {
	if stride <= 0 {
		stride = len(s) // one row, used again
	}
	for at := 0; at < len(s); at += stride {
		access(unsafe.Pointer(&s[at]), min(width, len(s)-at)*elem.Size[T]())
	}
}
