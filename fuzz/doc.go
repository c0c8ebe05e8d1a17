// Package fuzz holds the tests that compare every back end with generic: a fuzz
// target for each family of kernels, and sweeps between guard pages.
package fuzz
