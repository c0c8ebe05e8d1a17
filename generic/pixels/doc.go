// Package pixels is the part of package generic that filters and warps pixels, and
// brings the rarer types of package image to four bytes each: R, G, B and 0. A level
// is the upper byte of what the colour's RGBA method returns.
//
// The arguments without a name are for prefetching: how many bytes on the next
// row of each plane starts.
package pixels
