// Package sliding has the geometry of a window that slides over an image.
package sliding

// MaxAxes is the most spatial axes that an image has.
const MaxAxes = 3

// Axis says how a window moves along one axis. Tap t of output o reads the
// input at o·Stride + t·Dilation − Before, which may lie in the padding.
type Axis struct {
	Size, Stride, Dilation int
	Before, After          int
}

// Still is the axis that an image lacks.
var Still = Axis{Size: 1, Stride: 1, Dilation: 1}

// Reach returns how many positions a window spans.
func (a Axis) Reach() int { return (a.Size-1)*a.Dilation + 1 }

// Outputs returns how many windows fit into a padded input of n positions, which must hold one.
func (a Axis) Outputs(n int) int { return (n+a.Before+a.After-a.Reach())/a.Stride + 1 }

// Window is depth, height and width. With fewer spatial axes, the first are [Still].
type Window [MaxAxes]Axis

// Taps returns the number of positions in a window.
func (w *Window) Taps() int { return w[0].Size * w[1].Size * w[2].Size }
