package detect

import (
	"image"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// LabelMap sets dst (H,W), which has the size of frame.Source, to the class of each of the
// photo's pixels. It interpolates logits (C,h,w) bilinearly at the pixel's centre, and takes
// the first best. The logits may have a leading 1, and are never held at the photo's size.
//
// A class that is NaN or −Inf in a cell around the pixel is passed over. A pixel
// gets −1 if no class is left, or if a crop left it out of the network's input.
func LabelMap(dst tensor.View[int32], logits tensor.View[float32], frame Frame) error {
	const fn = "detect.LabelMap"
	if err := check.First(
		frame.check(fn),
		checkMaps(fn, "logits", logits, "(C,h,w) with no size of 0, with or without a leading 1"),
		operand.Output(fn, "dst", dst, frame.Source.Dy(), frame.Source.Dx()),
		operand.Apart(fn, "dst", dst, "logits", logits),
	); err != nil {
		return err
	}
	level, seen := dispatch.Active(), frame.seen()
	in, out := operand.Read(level, logits), operand.Write(dst)
	defer in.Release()
	if seen.Size() != frame.Source.Size() {
		dispatch.Fill(level, out.Data, -1)
	}
	classes, rows, cols := logits.Size(-3), logits.Size(-2), logits.Size(-1)
	x, y := frame.axes(rows, cols)
	job := labelJob{maps{level, in.Data, classes, rows, cols, x.exactly(), y.exactly()}, out.Data, frame.Source.Dx(), seen}
	parallel.For(job, seen.Dy(), parallel.Exponential.Times(classes).Of(seen.Dx()*seen.Dy()))
	out.Commit(level)
	return nil
}

// labelJob has an item for each row of the area.
type labelJob struct {
	maps
	dst    []int32
	stride int
	area   image.Rectangle
}

func (j labelJob) Run(from, to int) {
	var a arena
	defer a.release()
	room, best := borrow[float32](&a, j.count*min(j.stripWidth(), j.area.Dx())), borrow[float32](&a, j.stripWidth())
	rows := image.Rect(j.area.Min.X, j.area.Min.Y+from, j.area.Max.X, j.area.Min.Y+to)
	j.interpolate(rows, func(x, y int, upper, lower []float32, fraction float32) {
		logits, n := room[:len(upper)], len(upper)/j.count
		dispatch.BlendRows(j.level, logits, upper, lower, fraction, 0, 1)
		bestInColumns(j.level, best[:n], j.dst[y*j.stride+x:][:n], logits, j.count, n, skipNaN)
	})
}
