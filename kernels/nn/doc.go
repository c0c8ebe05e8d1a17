// Package nn has the dense layers of neural networks: matrix products,
// convolution, pooling, resizing, normalisation, activations, attention and
// recurrent cells; and products and convolutions of bytes.
//
// Operands are views of package tensor, with any strides. An operator takes its
// destination first and overwrites it. An image has the shape [batch, channels,
// spatial axes…] however it lies in memory: see [ChannelsLast].
//
// Every error wraps one of those of package kernels, and leaves the outputs
// untouched. Nothing is allocated once the pools are warm, and no result depends
// on [dispatch.Workers].
package nn

import "github.com/lanes/lanes/kernels"

// Float is float32, which is tuned, or float64.
type Float = kernels.Float
