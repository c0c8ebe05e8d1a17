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

// Read reports a read of all of s. A report leaves out the innermost frame, which must not be the kernel's.
//
//go:noinline
func Read[T elem.Element](s []T) {
	runtime.RaceReadRange(unsafe.Pointer(unsafe.SliceData(s)), len(s)*elem.Size[T]())
}

// Write reports a write to all of s.
//
//go:noinline
func Write[T elem.Element](s []T) {
	runtime.RaceWriteRange(unsafe.Pointer(unsafe.SliceData(s)), len(s)*elem.Size[T]())
}
