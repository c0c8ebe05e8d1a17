package nn

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/dense"
	"github.com/lanes/lanes/internal/algo/integer"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Scaling says what the integers of [ApplyQuantized] stand for. A dst of int32 needs only InputZero, and
// may have Offsets. Only one of bytes needs OutputScale, which is positive, and OutputZero.
type Scaling struct {
	InputScale, OutputScale float32
	InputZero, OutputZero   int32                // within the types of x and of dst
	WeightScales            tensor.View[float32] // one, or one for each column or channel
	// Offsets, unless it is absent, has a term of each sum for each column or channel, as the bias of ONNX's QLinearConv has. It may make them wrap.
	Offsets  tensor.View[int32]
	Epilogue Epilogue[float32] // not Scaled

	_ [0]func()
}

// leastOf returns the least of the 256 values of a type of bytes.
func leastOf(t tensor.Type) int {
	if t == tensor.TypeInt8 {
		return math.MinInt8
	}
	return 0
}

func checkZero(fn, name string, zero int32, t tensor.Type) error {
	return check.Between(fn, name, int(zero), leastOf(t), leastOf(t)+math.MaxUint8)
}

func (s *Scaling) check(fn string, dst *strided.Array, dstType, xType tensor.Type, outputs int) error {
	if s == nil {
		return check.Errorf(check.ErrArgument, fn, "the scaling is nil")
	}
	e := &s.Epilogue
	switch err := check.First(checkZero(fn, "InputZero", s.InputZero, xType), operand.OptionalInput(fn, "Offsets", s.Offsets, outputs), e.check(fn, dst, outputs)); {
	case err != nil:
		return err
	case e.scaled:
		return check.Errorf(check.ErrArgument, fn, "the epilogue is Scaled, want its factor in InputScale")
	case dstType == tensor.TypeInt32 && (!e.Bias.IsAbsent() || !e.Residual.IsAbsent() || e.Activation != Activation{}):
		return check.Errorf(check.ErrArgument, fn, "there is an epilogue, want none for a dst of int32")
	case dstType == tensor.TypeInt32:
		return nil
	}
	switch err := checkPerOutput(fn, "WeightScales", operand.Array(&s.WeightScales), outputs); {
	case err != nil || dstType == tensor.TypeFloat32:
		return err
	case !(s.OutputScale > 0 && s.OutputScale <= math.MaxFloat32):
		return check.Errorf(check.ErrArgument, fn, "OutputScale is %v, want a finite number above 0", s.OutputScale)
	}
	return checkZero(fn, "OutputZero", s.OutputZero, dstType)
}

// epilogue returns s as the kernels take it, in scratch.
func (s *Scaling) epilogue(level dispatch.Level, dstType tensor.Type, outputs int) (e integer.Epilogue, loan *scratch.Loan) {
	n := integer.WholePanels(outputs + integer.WholePanels(1))
	room, loan := scratch.Get[float32](3 * n)
	e.Scales = room[n : 2*n]
	clear(e.Scales[outputs:]) // what was there might be subnormal, and slow
	if !s.Offsets.IsAbsent() {
		e.Offsets = elem.Slice[int32](room[:n])
		strided.Flatten(level, e.Offsets, operand.Array(&s.Offsets))
	}
	if dstType == tensor.TypeInt32 {
		return e, loan
	}
	scales := e.Scales[:outputs]
	if strided.Flatten(level, scales, operand.Array(&s.WeightScales)); s.WeightScales.Len() == 1 {
		dispatch.Fill(level, scales, scales[0])
	}
	dispatch.MultiplyScalar(level, scales, scales, s.InputScale)
	if !s.Epilogue.Bias.IsAbsent() {
		e.Bias = room[2*n:][:outputs]
		strided.Flatten(level, e.Bias, operand.Array(&s.Epilogue.Bias))
	}
	if e.Result, e.Activation = integer.Reals, activationFor[float32](s.Epilogue.Activation); dstType != tensor.TypeFloat32 {
		s.requantize(level, &e, leastOf(dstType))
	}
	return e, loan
}

// requantize has e give bytes. A clip becomes their bounds and, if nothing else stands between, their scale part of the sums'.
func (s *Scaling) requantize(level dispatch.Level, e *integer.Epilogue, least int) {
	e.Result, e.Gain, e.Lo = integer.Bytes, 1/s.OutputScale, float32(least-int(s.OutputZero))
	e.Hi = e.Lo + math.MaxUint8
	if _, _, clips := s.Epilogue.Activation.AsClip(); clips {
		steps := func(bound float32) float32 {
			return min(max(float32(math.RoundToEven(float64(bound/s.OutputScale))), e.Lo), e.Hi)
		}
		e.Lo, e.Hi, e.Activation = steps(min(e.P, e.Q)), steps(e.Q), dense.Activation[float32]{}
	}
	e.Least = uint8(int32(e.Lo) + s.OutputZero)
	if e.Activation == (dense.Activation[float32]{}) && s.Epilogue.Residual.IsAbsent() {
		dispatch.DivideScalar(level, e.Scales, e.Scales, s.OutputScale)
		dispatch.DivideScalar(level, e.Bias, e.Bias, s.OutputScale)
		e.Gain = 1
	}
}
