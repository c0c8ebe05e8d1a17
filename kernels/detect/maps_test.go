package detect_test

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

// stretched returns the frame of a photo that fills the input.
func stretched(inputWidth, inputHeight, width, height int) detect.Frame {
	return detect.Frame{
		InputWidth: inputWidth, InputHeight: inputHeight, Source: image.Rect(0, 0, width, height), Content: image.Rect(0, 0, inputWidth, inputHeight),
	}
}

// cropped returns a frame in which the photo covers the input, and mostly reaches beyond it.
func cropped(r *rand.Rand, width, height int) detect.Frame {
	f := stretched(1+r.IntN(40), 1+r.IntN(40), width, height)
	f.Source = f.Source.Add(image.Pt(r.IntN(9)-4, r.IntN(9)-4))
	f.Content = image.Rect(-r.IntN(3), -r.IntN(9), f.InputWidth+r.IntN(3), f.InputHeight+r.IntN(9))
	return f
}

// sampled interpolates each of the maps (C,h,w) at a pixel of a cropped frame, or returns nil if that is not in the input.
func sampled(maps floats, f detect.Frame, pixel int) (values []float64) {
	inInput := func(pixel, source, from, length int) float64 {
		return float64(from) + (float64(pixel)+0.5)*float64(length)/float64(source)
	}
	x := inInput(pixel%f.Source.Dx(), f.Source.Dx(), f.Content.Min.X, f.Content.Dx()) / float64(f.InputWidth)
	y := inInput(pixel/f.Source.Dx(), f.Source.Dy(), f.Content.Min.Y, f.Content.Dy()) / float64(f.InputHeight)
	if min(x, y) < 0 || max(x, y) >= 1 {
		return nil
	}
	rows, cols := maps.Size(1), maps.Size(2)
	tent := func(place float64, cell, cells int) float64 {
		return max(0, 1-math.Abs(min(max(place*float64(cells)-0.5, 0), float64(cells-1))-float64(cell)))
	}
	values = make([]float64, maps.Size(0))
	for cell := range rows * cols {
		weight := tent(x, cell%cols, cols) * tent(y, cell/cols, rows)
		for c := 0; c < len(values) && weight > 0; c++ {
			values[c] += weight * float64(maps.Data()[c*rows*cols+cell])
		}
	}
	return values
}

func randomMaps(r *rand.Rand) floats {
	count, rows, cols := 1+r.IntN(40), 1+r.IntN(5), 1+r.IntN(9)
	return tensor.Of(testkit.Normal[float32](r, count*rows*cols), count, rows, cols)
}

func channelsLast(t *testing.T, maps floats) floats {
	moved := room[float32](maps.Size(1), maps.Size(2), maps.Size(0)).Transpose(2, 0, 1)
	testkit.Must(t, tensor.Copy(moved, maps))
	return moved
}

func TestLabelMapOfACrop(t *testing.T) {
	testkit.UseWorkers(t, 3)
	eachTrial(t, 20, func(t *testing.T, r *rand.Rand) {
		logits, frame := randomMaps(r), cropped(r, 1+r.IntN(200), 1+r.IntN(12))
		labels := room[int32](frame.Source.Dx(), frame.Source.Dy()).Transpose()
		testkit.Must(t, detect.LabelMap(labels, channelsLast(t, logits), frame))
		for pixel, label := range elements(t, labels) {
			values := sampled(logits, frame, pixel)
			if (values == nil) != (label == -1) || values != nil && values[label] < slices.Max(values)-1e-5 {
				t.Fatalf("%+v: pixel %d has the label %d for the logits %v", frame, pixel, label, values)
			}
		}
	})
}

func TestMasksOfACrop(t *testing.T) {
	testkit.UseWorkers(t, 3)
	var masks []image.Alpha
	eachTrial(t, 20, func(t *testing.T, r *rand.Rand) {
		width, height := 1+r.IntN(60), 1+r.IntN(12)
		if r.IntN(8) == 0 {
			width, height = 3000, 1
		}
		prototypes, frame := randomMaps(r), cropped(r, width, height)
		count := prototypes.Size(0)
		coefficients, areas := testkit.Normal[float32](r, 5*count), make([]image.Rectangle, 3)
		found := make([]detect.Detection, len(areas))
		for i := range found {
			a := image.Rect(r.IntN(width)-9, r.IntN(height)-9, r.IntN(width+9), r.IntN(height+9))
			areas[i], found[i].Anchor = a, r.IntN(5)
			found[i].Box = detect.Box{X0: float32(a.Min.X) - 0.4, Y0: float32(a.Min.Y) + 0.4, X1: float32(a.Max.X), Y1: float32(a.Max.Y) + 0.4}
		}
		var err error
		masks, err = detect.Masks(masks[:0], found, tensor.Of(coefficients, 1, 5, count), channelsLast(t, prototypes), frame)
		testkit.Must(t, err)
		for i, d := range found {
			for pixel, got := range painted(t, masks[i:i+1], frame.Source) {
				sum := -1.0
				if values := sampled(prototypes, frame, pixel); values != nil && frame.Source.Min.Add(image.Pt(pixel%width, pixel/width)).In(areas[i]) {
					sum = 0
					for k, v := range values {
						sum += v * float64(coefficients[d.Anchor*count+k])
					}
				}
				if (got == 1) != (sum > 0) && math.Abs(sum) > 1e-4 {
					t.Fatalf("%+v: pixel %d of %v is %d for the sum %v", frame, pixel, d, got, sum)
				}
			}
		}
	})
}

func TestLabelMapOfTiesAndNaN(t *testing.T) {
	logits := tensor.Of([]float32{1, nan, -inf, nan, 1, 2, -9, nan}, 2, 1, 4)
	testkit.EachLevel(t, func(t *testing.T) {
		labels := room[int32](1, 4)
		testkit.Must(t, detect.LabelMap(labels, logits, stretched(4, 1, 4, 1)))
		testkit.Equal(t, "labels", labels.Data(), []int32{0, 1, 1, -1})
	})
}

func TestMasksOfOddBoxes(t *testing.T) {
	found := []detect.Detection{{Box: detect.Box{X0: -inf, Y0: -inf, X1: inf, Y1: inf}}, {Box: detect.Box{X0: nan, X1: 2, Y1: 2}}, {Box: detect.Box{X0: 2, Y1: 2}}}
	frame := stretched(8, 8, 2, 1)
	testkit.EachLevel(t, func(t *testing.T) {
		for weight, inside := range map[float32]int32{1e-30: 1, 0: 0, -1: 0} {
			masks, err := detect.Masks(nil, found, tensor.Of([]float32{weight}, 1, 1), room[float32](1, 2, 2), frame)
			testkit.Must(t, err)
			testkit.Equal(t, "pixels", painted(t, masks, frame.Source), []int32{inside, inside, 0, 0, 0, 0})
		}
	})
}

func TestMapsTakeLittleMemory(t *testing.T) {
	frame, maps, labels := stretched(64, 64, 300, 40), room[float32](21, 4, 4), room[int32](40, 300)
	labelMap := func() error { return detect.LabelMap(labels, maps, frame) }
	testkit.ScratchWithin(t, "LabelMap", 100<<10, labelMap) // all the logits would take 1 MB
	testkit.NoAllocations(t, "LabelMap", labelMap)
	found, coefficients := []detect.Detection{{Box: detect.Box{X1: 30, Y1: 20}}}, room[float32](21, 3).Transpose()
	var masks []image.Alpha
	testkit.NoAllocations(t, "Masks", func() (err error) {
		masks, err = detect.Masks(masks[:0], found, coefficients, maps, frame)
		return err
	})
}

func TestMapsRefuse(t *testing.T) {
	good, maps, labels, coefficients := stretched(8, 8, 3, 2), room[float32](2, 4, 4), room[int32](2, 3), room[float32](5, 2)
	found := []detect.Detection{{Box: detect.Box{X1: inf, Y1: inf}}}
	for name, spoil := range map[string]func(*detect.Frame){
		"InputWidth":      func(f *detect.Frame) { f.InputWidth = 0 },
		"InputHeight":     func(f *detect.Frame) { f.InputHeight = math.MaxInt },
		"Source":          func(f *detect.Frame) { f.Source.Min.X = math.MinInt },
		"Content":         func(f *detect.Frame) { f.Content = image.Rectangle{} },
		"a part of it in": func(f *detect.Frame) { f.Content = f.Content.Add(image.Pt(8, 0)) },
	} {
		frame := good
		spoil(&frame)
		testkit.Refused(t, detect.LabelMap(labels, maps, frame), kernels.ErrArgument, name)
		testkit.Refused(t, errorOf(detect.Masks(nil, found, coefficients, maps, frame)), kernels.ErrArgument, name)
	}
	for _, bad := range []floats{room[float32](4, 4), room[float32](2, 2, 4, 4), room[float32](2, 0, 4)} {
		testkit.Refused(t, detect.LabelMap(labels, bad, good), kernels.ErrShape, "logits")
		testkit.Refused(t, errorOf(detect.Masks(nil, found, coefficients, bad, good)), kernels.ErrShape, "prototypes")
	}
	testkit.Refused(t, detect.LabelMap(labels.Transpose(), maps, good), kernels.ErrShape, "dst")
	testkit.Refused(t, errorOf(detect.Masks(nil, found, coefficients.Transpose(), maps, good)), kernels.ErrShape, "coefficients")
	testkit.Refused(t, errorOf(detect.Masks(nil, []detect.Detection{{Anchor: 5}}, coefficients, maps, good)), kernels.ErrIndex, "found[0].Anchor")
	testkit.Refused(t, errorOf(detect.Masks(nil, found, coefficients, maps, stretched(8, 8, 1<<20, 1<<20))), kernels.ErrShape, "pixels")
	testkit.Equal(t, "labels", labels.Data(), room[int32](6).Data())
}

func TestExtrasInEachLayout(t *testing.T) {
	values := make([]float32, 2*8)
	for i := range values {
		values[i] = float32(i)
	}
	byAnchor := tensor.Of(values, 1, 2, 8)
	for _, c := range []struct {
		yolo detect.YOLO
		head floats
	}{
		{detect.YOLO{Layout: detect.YOLOv8, Classes: 2, Extra: 2}, byAnchor.Transpose(0, 2, 1)},
		{detect.YOLO{Layout: detect.YOLOv8, Classes: 2, Extra: 2, Transposed: true}, byAnchor},
		{detect.YOLO{Layout: detect.YOLOv5, Classes: 1, Extra: 2}, byAnchor},
		{detect.YOLO{Layout: detect.EndToEnd, Classes: 80, Extra: 2}, byAnchor},
	} {
		extras, err := c.yolo.Extras(c.head)
		testkit.Must(t, err)
		testkit.Equal(t, "extras", elements(t, extras), []float32{6, 7, 14, 15})
		c.yolo.Extra++
		testkit.Refused(t, errorOf(c.yolo.Extras(c.head)), kernels.ErrShape, "head")
	}
}
