package detect

import (
	"image"
	"math"

	"github.com/lanes/lanes/internal/ground/check"
)

// Frame says where a photo lies in a network's input. Mapping.Frame, in package vision, gives one.
type Frame struct {
	// InputWidth and InputHeight are the size of the input, all of which the network's maps cover.
	InputWidth, InputHeight int
	// Source is the photo's bounds.
	Source image.Rectangle
	// Content is where the whole photo lies in the input. After a crop it reaches beyond the input.
	Content image.Rectangle

	_ [0]func()
}

// farthest bounds a frame's coordinates, so that its sides fit an int.
const farthest = 1 << 29

func (f Frame) check(fn string) error {
	rectangle := func(name string, r image.Rectangle) error {
		if r.Empty() || !r.In(image.Rect(-farthest, -farthest, farthest, farthest)) {
			return check.Errorf(check.ErrArgument, fn, "Frame.%s is %v, want a rectangle that is not empty, within ±%d", name, r, farthest)
		}
		return nil
	}
	err := check.First(
		check.Between(fn, "Frame.InputWidth", f.InputWidth, 1, farthest),
		check.Between(fn, "Frame.InputHeight", f.InputHeight, 1, farthest),
		rectangle("Source", f.Source), rectangle("Content", f.Content),
	)
	if err == nil && !f.Content.Overlaps(image.Rect(0, 0, f.InputWidth, f.InputHeight)) {
		return check.Errorf(check.ErrArgument, fn, "Frame.Content is %v, want a part of it in the input of %d×%d", f.Content, f.InputWidth, f.InputHeight)
	}
	return err
}

// frameAxis is a frame along x or y, with the number of cells that a map has there.
type frameAxis struct {
	cells, input float64
	source       float64 // the photo's length
	from, to     float64 // where it lies in the input
}

func (f Frame) axes(rows, cols int) (x, y frameAxis) {
	return frameAxis{float64(cols), float64(f.InputWidth), float64(f.Source.Dx()), float64(f.Content.Min.X), float64(f.Content.Max.X)},
		frameAxis{float64(rows), float64(f.InputHeight), float64(f.Source.Dy()), float64(f.Content.Min.Y), float64(f.Content.Max.Y)}
}

// seen returns the pixels whose centres lie in the input, counted from the photo's corner.
func (f Frame) seen() image.Rectangle {
	x, y := f.axes(1, 1)
	return image.Rect(x.pixelsBefore(0), y.pixelsBefore(0), x.pixelsBefore(x.input), y.pixelsBefore(y.input))
}

// pixelsBefore counts the photo's pixels whose centres lie before a place in the input.
func (a frameAxis) pixelsBefore(place float64) int {
	return int(min(max(math.Ceil((place-a.from)*a.source/(a.to-a.from)-0.5), 0), a.source))
}

func (a frameAxis) inCells(length float64) float64 { return length * a.cells / a.input }

// exactly lays the photo on the map just where it is.
func (a frameAxis) exactly() ruler { return a.between(a.inCells(a.from), a.inCells(a.to)) }

// onWholeCells moves the ends of the padding to whole cells, as Ultralytics does.
// Gain is the cells that a pixel takes in a letterbox.
func (a frameAxis) onWholeCells(gain float64) ruler {
	before, after := a.from, a.input-a.to
	if min(before, after) < 0 || before+after == 0 {
		return a.exactly()
	}
	isCentered, size := math.Abs(before-after) <= 1, float64(a.source*gain)
	before, after = a.inCells(before), a.inCells(after)
	// In a letterbox, it starts from the photo's size before that was rounded to pixels.
	if isLetterbox := math.Abs(size-a.inCells(a.to-a.from)) <= a.inCells(1); isLetterbox && isCentered {
		before, after = (a.cells-size)/2, (a.cells-size)/2
	} else if isLetterbox && before == 0 {
		after = a.cells - size
	}
	from, to := math.RoundToEven(before-0.1), a.cells-math.RoundToEven(after+0.1)
	if from >= to {
		return a.exactly()
	}
	return a.between(from, to)
}

// between lays the photo on the map from one place to another, in cells.
func (a frameAxis) between(from, to float64) ruler {
	return ruler{from, (to - from) / a.source, max(math.Floor(from), 0), min(math.Ceil(to), a.cells) - 1}
}

// ruler places the pixels along one side of a photo among the cells of a map.
type ruler struct {
	start, step float64 // of the pixels, in cells
	first, last float64 // the cells that the photo touches
}

// at returns the two cells around a pixel's centre, and how far it is from the first to the second.
func (r ruler) at(pixel int) (before, after int, fraction float32) {
	place := min(max(r.start+float64((float64(pixel)+0.5)*r.step)-0.5, r.first), r.last)
	return int(place), int(math.Ceil(place)), float32(place - math.Floor(place))
}

// span returns the cells that the pixels from one up to another read.
func (r ruler) span(from, to int) (first, end int) {
	first, _, _ = r.at(from)
	_, last, _ := r.at(to - 1)
	return first, last + 1
}
