// Package kernels is the operators on flat slices, and on rows that lie one
// after another in a slice. Package tensor has most of them for N-d views.
//
// These rules hold for every function:
//
//   - The destination comes first and is overwritten. A result of unknown length
//     is appended to it instead, and returned.
//   - Bad input gives an error that wraps [ErrShape], [ErrIndex], [ErrOverlap] or
//     [ErrArgument], and leaves every output untouched. Empty input is fine.
//   - Elementwise functions and the softmaxes work in place, when dst is exactly
//     an input. Any other overlap with an output is an error.
//   - Nothing is allocated once the pools are warm, no argument escapes to the
//     heap, no goroutine is started, and concurrent calls are safe.
//   - Selecting, indexing, ordering and padding give the same bits on every CPU,
//     but for the payloads of NaNs that are computed rather than copied.
package kernels
