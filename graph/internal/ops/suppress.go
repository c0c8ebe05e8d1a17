package ops

import (
	"math"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/algo/strided"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func init() { define(map[string]func(*Call) *ir.Value{"NonMaxSuppression": lowerSuppress}) }

func lowerSuppress(c *Call) *ir.Value {
	single := func(v *ir.Value) *ir.Value {
		if v == nil || v.Type != tensor.TypeFloat64 {
			return v
		}
		return c.cast(v, tensor.TypeFloat32)
	}
	out := c.emitMany(types{tensor.TypeInt64, tensor.TypeInt64}, Suppress{Centered: c.flag("center_point_box", false)},
		single(c.input(0, floats)), single(c.input(1, floats)), c.optional(2, int64s), single(c.optional(3, floats)), single(c.optional(4, floats)))
	return c.emit(Slice{}, out[0], Ints(0), out[1], nil, nil)
}

// Suppress is non-maximum suppression of boxes [batch, n, 4] for each class of scores [batch, classes, n]. Its optional parameters
// are the most boxes of a class, and the thresholds of IoU and score. It gives rows of an image, a class and a box, and how many it filled.
type Suppress struct {
	Centered bool // a box is a centre and a size, not two corners
}

func (Suppress) FirstParameter() int { return 2 }

func (o Suppress) Plan(in []ir.Tensor) (ir.Plan, error) {
	boxes, scores := &in[0], &in[1]
	if scores.Rank != 3 {
		return ir.Plan{}, shapeError("scores has the shape %v, want [batch, classes, boxes]", scores.Dims())
	}
	n := scores.Sizes[2]
	if err := check.First(
		checkShape("boxes", boxes, scores.Sizes[0], n, 4), checkOptional("max_output_boxes_per_class", &in[2]),
		checkOptional("iou_threshold", &in[3]), checkOptional("score_threshold", &in[4]),
	); err != nil {
		return ir.Plan{}, err
	}
	s := suppression{Suppress: o, keepsAll: in[4].Len == 0, filter: detect.Filter{
		Limit: max(0, min(toInt(Only[int64](&in[2])), n)), IoU: Only[float32](&in[3]), Score: Only[float32](&in[4]),
	}}
	if s.keepsAll {
		s.filter.Score = float32(math.Inf(-1))
	}
	if f := s.filter; !(f.IoU >= 0 && f.IoU <= 1) || f.Score != f.Score {
		return ir.Plan{}, argumentError("iou_threshold is %v and score_threshold %v, want 0 to 1 and a number", f.IoU, f.Score)
	}
	rows := scores.Product(0, 2) * s.filter.Limit
	return ir.Plan{Shapes: [][]int{{rows, 3}, {1}}, Run: s.run, Work: float64(rows) * float64(n)}, nil
}

// suppression is a Suppress with its parameters.
type suppression struct {
	Suppress
	filter   detect.Filter
	keepsAll bool // even a score of −Inf, which is above no threshold
}

func (s suppression) run(out, in []ir.Tensor) (err error) {
	level, count := dispatch.Active(), 0
	if out[0].Len > 0 {
		rows := strided.Reserve[int64](&out[0].Array)
		count, err = s.fill(rows.Data, ir.As[float32](&in[0]), ir.As[float32](&in[1]), out[0].Crew)
		rows.Commit(level, &out[0].Array)
	}
	return check.First(err, tensor.Fill(ir.As[int64](&out[1]), int64(count)))
}

// fill returns the number of rows that it set.
func (s suppression) fill(rows []int64, boxes, scores tensor.View[float32], crew *parallel.Crew) (count int, err error) {
	n, lowest := scores.Size(2), float32(math.Inf(-1))
	if s.keepsAll {
		lowest = -math.MaxFloat32
	}
	room, roomLoan := scratch.Get[float32](5 * n)
	kept, keptLoan := scratch.Get[int](s.filter.Limit)
	defer roomLoan.Release()
	defer keptLoan.Release()
	corners, ofClass, toCorners := room[:4*n], room[4*n:], tensor.Copy[float32]
	if s.Centered {
		toCorners = detect.ToCorners
	}
	for image := range scores.Size(0) {
		err = toCorners(tensor.Of(corners, n, 4), boxes.Select(0, image))
		for class := 0; class < scores.Size(1) && err == nil && !crew.Stopped(); class++ {
			if err = tensor.Maximum(tensor.Of(ofClass, n), scores.Select(0, image).Select(0, class), tensor.Scalar(lowest)); err != nil {
				break
			}
			kept, err = detect.NMS(kept[:0], corners, ofClass, nil, s.filter)
			for _, box := range kept {
				*(*[3]int64)(rows[3*count:]) = [3]int64{int64(image), int64(class), int64(box)}
				count++
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}
