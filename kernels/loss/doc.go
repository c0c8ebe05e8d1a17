// Package loss is the losses that train detectors and segmenters, each with its
// value and, on request, its gradient. It is for frameworks that have their own
// autograd: a loss is one node, whose backward pass is already done.
//
// The rules of package kernels hold here too, and:
//
//   - Masking selects and never multiplies, so a NaN in a masked or ignored
//     position reaches no result. Its term and its gradient are 0.
//   - With nothing to count, a loss and its gradient are 0, not NaN.
//   - Large batches use the workers of package dispatch. The bits of a result
//     do not depend on their number, nor on which outputs were asked for.
//   - Options are taken literally, so start from the Default functions: a
//     GradScale of 0 gives a gradient of zeros.
package loss
