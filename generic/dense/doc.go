// Package dense is the plain Go of the kernels under matrix products and convolutions.
package dense
