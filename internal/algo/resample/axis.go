package resample

// Coordinates is the rule that places outputs in the input. Package nn documents them, in this order.
type Coordinates int

// The rules.
const (
	HalfPixel Coordinates = iota
	HalfPixelSymmetric
	PyTorchHalfPixel
	AlignCorners
	Asymmetric
	TFHalfPixel
	CropAndResize
)

// Axis is one spatial axis, with at least one input and one output.
type Axis struct {
	Inputs, Outputs int
	Length          float64 // Inputs times the scale: Outputs, before it was rounded
	Start, End      float64 // of the crop, as fractions of the input
}

// position returns where an output lies in the input. It divides once, so that a whole
// or a half position is exact, and fuses nothing, so that every CPU rounds it alike.
func (a *Axis) position(rule Coordinates, output int) float64 {
	o, in, gaps := float64(output), float64(a.Inputs), a.Length-1
	alone := a.Outputs == 1
	switch {
	case alone && (rule == PyTorchHalfPixel || rule == AlignCorners):
		return 0
	case alone && rule == CropAndResize:
		return (a.Start + a.End) * (in - 1) / 2
	case rule == HalfPixelSymmetric:
		return (o+0.5+float64((a.Length-float64(a.Outputs))/2))*in/a.Length - 0.5
	case rule == AlignCorners:
		return o * (in - 1) / gaps
	case rule == Asymmetric:
		return o * in / a.Length
	case rule == TFHalfPixel && a.Length != in: // at the scale 1, ONNX Runtime shifts nothing
		return (o + 0.5) * in / a.Length
	case rule == CropAndResize:
		return (float64((gaps-o)*a.Start) + float64(o*a.End)) * (in - 1) / gaps
	}
	return (o+0.5)*in/a.Length - 0.5
}

// position32 is position with the roundings of ONNX Runtime, for any rule but the crop.
func (a *Axis) position32(rule Coordinates, output int) float64 {
	o, in, out, scale := float32(output), float32(a.Inputs), float32(a.Outputs), float32(a.Length/float64(a.Inputs))
	switch {
	case scale == 1 || a.Outputs == 1 && (rule == PyTorchHalfPixel || rule == AlignCorners):
		return float64(o)
	case rule == HalfPixelSymmetric:
		offset := float32(in / 2 * (1 - out/(scale*in)))
		return float64(float32(float64(offset) + (float64(o)+0.5)/float64(scale) - 0.5))
	case rule == AlignCorners:
		return float64(o * (in - 1) / (out - 1))
	case rule == Asymmetric:
		return float64(o / scale)
	case rule == TFHalfPixel:
		return float64((o + 0.5) / scale)
	}
	return float64((o+0.5)/scale - 0.5)
}

// inside returns the outputs that are not extrapolated. They are neighbours, since a crop is a line.
func (a *Axis) inside(rule Coordinates) (first, n int) {
	if rule != CropAndResize {
		return 0, a.Outputs
	}
	within := func(o int) bool {
		at := a.position(rule, o)
		return at >= 0 && at <= float64(a.Inputs-1)
	}
	for first < a.Outputs && !within(first) {
		first++
	}
	for first+n < a.Outputs && within(first+n) {
		n++
	}
	return first, n
}
