// Package sequence turns the outputs of text and speech models into results:
// transcripts, next tokens and sentence embeddings.
//
// The rules of package kernels hold, and its errors are used. Views may have any
// strides; one that is not contiguous costs a copy. Masks select and never
// multiply, so a NaN in the padding reaches no result.
package sequence
