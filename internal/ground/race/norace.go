//go:build !race

// Package race tells the race detector what assembly reads and writes, which
// it cannot see. Without -race its functions compile to nothing.
package race

import "github.com/lanes/lanes/internal/elem"

// Enabled reports whether the race detector is on.
const Enabled = false

// Read reports a read of a whole slice.
func Read[T elem.Element]([]T) {}

// Write reports a write to a whole slice.
func Write[T elem.Element]([]T) {}
