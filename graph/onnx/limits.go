package onnx

import "math"

// What a file may hold. docs/onnx.md states the same.
const (
	oldestOpset, newestOpset = 7, 27

	maxFileSize   = math.MaxInt32                     // the limit of protocol buffers
	maxStreamSize = min(maxFileSize, math.MaxInt/4+1) // which must fit in memory beside its tensors
	maxWeights    = min(16<<30, math.MaxInt/2+1)      // bytes of all tensors, external ones too
	maxElements   = 1 << 40                           // that one tensor may claim
	maxNesting    = 32                                // of branches and calls of functions

	// An item is a node, a name, an attribute, an element of a list, or textPerItem bytes of text.
	// Items bound all the memory that is not weights.
	maxItems    = 1 << 21
	textPerItem = 64
	// Inlined functions may add this many items, and one more for each byte of the file.
	freeInlinedItems = 1 << 16
)
