package detect

import (
	"cmp"
	"math"
	"slices"

	"github.com/lanes/lanes/internal/ground/check"
)

// AnchorLayer describes the SSD anchors of one feature map. Lengths are in pixels
// of the network's input.
type AnchorLayer struct {
	// Height and Width count the cells of the map. With 0 there are no anchors.
	Height, Width int
	// Step is the distance between cells. It must be above 0, unless StepX and StepY both are.
	Step float64
	// StepX and StepY replace Step along one axis, for cells that are not square. 0: Step.
	StepX, StepY float64
	// Each cell has a square of side Size, and one of side √(Size·NextSize), where
	// NextSize is the Size of the next layer. Both must be above 0.
	Size, NextSize float64
	// Ratios are widths over heights. The first stands for the squares and is not
	// read; each other adds an anchor of Size·√r by Size/√r. Empty: only the squares.
	Ratios []float64
	// OffsetX and OffsetY place the centre within its cell, in cells. 0: its top left corner.
	OffsetX, OffsetY float64
	// ClipWidth caps cx and w, and ClipHeight cy and h; corners may still lie outside. 0: no cap.
	ClipWidth, ClipHeight float64

	_ [0]func()
}

// DefaultAnchorLayer returns a layer whose anchors are centred in their cells and
// have the ratios 1, 2 and 1/2.
func DefaultAnchorLayer(height, width int, step, size, nextSize float64) AnchorLayer {
	return AnchorLayer{
		Height: height, Width: width, Step: step, Size: size, NextSize: nextSize,
		Ratios: []float64{1, 2, 0.5}, OffsetX: 0.5, OffsetY: 0.5,
	}
}

// maxAnchors is 256 MiB of them. The layers merely claim their sizes, so these need a bound.
const maxAnchors = 1 << 24

// Anchors appends the anchors of each layer to dst, in centre form: row by row,
// cell by cell. They are computed in float64 and rounded once.
//
// One call gives at most 2²⁴ anchors, with a layer that has no cells counted as one cell.
func Anchors(dst []float32, layers ...AnchorLayer) ([]float32, error) {
	const fn = "detect.Anchors"
	total, counted := 0, 0
	for i, l := range layers {
		n, err := check.Product(fn, "a layer", l.Height, l.Width, l.perCell())
		if err != nil {
			return dst, err
		}
		cost := max(n, l.perCell()) // its ratios are checked even if it is empty
		if cost > maxAnchors-counted {
			return dst, check.Errorf(check.ErrShape, fn, "layers[%d] has %d×%d cells of %d anchors, after %d in earlier layers, want at most %d anchors in all",
				i, l.Height, l.Width, l.perCell(), counted, maxAnchors)
		}
		if err := l.check(fn, i); err != nil {
			return dst, err
		}
		total, counted = total+n, counted+cost
	}
	dst = slices.Grow(dst, 4*total)
	for _, l := range layers {
		dst = l.appendTo(dst)
	}
	return dst, nil
}

func (l AnchorLayer) otherRatios() []float64 { return l.Ratios[min(1, len(l.Ratios)):] }

func (l AnchorLayer) perCell() int { return 2 + len(l.otherRatios()) }

func (l AnchorLayer) check(fn string, index int) error {
	need := func(name string, got float64, ok bool, want string) error {
		if ok && !math.IsNaN(got) && !math.IsInf(got, 0) {
			return nil
		}
		return check.Errorf(check.ErrArgument, fn, "layers[%d].%s is %v, want a finite number%s", index, name, got, want)
	}
	positive := func(name string, got float64) error { return need(name, got, got > 0, " above 0") }
	notNegative := func(name string, got float64) error { return need(name, got, got >= 0, " of at least 0") }
	for _, ratio := range l.otherRatios() {
		if err := positive("Ratios", ratio); err != nil {
			return err
		}
	}
	return check.First(
		notNegative("StepX", l.StepX), notNegative("StepY", l.StepY),
		need("Step", l.Step, l.Step > 0 || l.Step == 0 && min(l.StepX, l.StepY) > 0, " above 0"),
		positive("Size", l.Size), positive("NextSize", l.NextSize),
		need("OffsetX", l.OffsetX, true, ""), need("OffsetY", l.OffsetY, true, ""),
		notNegative("ClipWidth", l.ClipWidth), notNegative("ClipHeight", l.ClipHeight),
	)
}

func (l AnchorLayer) appendTo(dst []float32) []float32 {
	if l.Height == 0 || l.Width == 0 {
		return dst
	}
	within := func(v, limit float64) float32 {
		if limit > 0 {
			v = min(max(v, 0), limit)
		}
		return float32(v)
	}
	var a arena
	defer a.release()
	sizes := borrow[float32](&a, 2*l.perCell())[:0]
	add := func(w, h float64) { sizes = append(sizes, within(w, l.ClipWidth), within(h, l.ClipHeight)) }
	add(l.Size, l.Size)
	add(math.Sqrt(l.Size*l.NextSize), math.Sqrt(l.Size*l.NextSize))
	for _, ratio := range l.otherRatios() {
		add(l.Size*math.Sqrt(ratio), l.Size/math.Sqrt(ratio))
	}

	for row := range l.Height {
		cy := within((float64(row)+l.OffsetY)*cmp.Or(l.StepY, l.Step), l.ClipHeight)
		for column := range l.Width {
			cx := within((float64(column)+l.OffsetX)*cmp.Or(l.StepX, l.Step), l.ClipWidth)
			for i := 0; i < len(sizes); i += 2 {
				dst = append(dst, cx, cy, sizes[i], sizes[i+1])
			}
		}
	}
	return dst
}
