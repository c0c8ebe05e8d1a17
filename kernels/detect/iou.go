package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// IoU sets dst (B,N,M) to the intersection over union of each box of a (B,N,4) with
// each of b (B,M,4), image by image. Either input may lack B, and then serves every
// image; if both do, so does dst.
//
// The result is I / (area of a + area of b − I + 1e-15). Two empty boxes give 0, as
// does a flipped box, and a NaN coordinate gives NaN.
func IoU(dst, a, b tensor.View[float32], extent Extent) error {
	return compareBoxes("detect.IoU", dst, a, b, extent, plainIoU)
}

// MaxIoU sets dst (B,N) to the maximum of each row of [IoU], without making the
// matrix. It is NaN if any of the row is, and 0 if M is 0.
func MaxIoU(dst, a, b tensor.View[float32], extent Extent) error {
	return compareBoxes("detect.MaxIoU", dst, a, b, extent, largestIoU)
}

func compareBoxes(fn string, dst, a, b tensor.View[float32], extent Extent, what measure) error {
	batch, n, m := operand.BatchOf(a, 2), a.Size(-2), b.Size(-2)
	if isOneImage(a) && (!isOneImage(b) || b.Rank() > a.Rank()) {
		batch = operand.BatchOf(b, 2)
	}
	result := batch.Then(n)
	if what != largestIoU {
		result = result.Then(m)
	}
	if err := check.First(
		checkBoxes(fn, "a", a, "(B,N,4)"),
		checkBoxes(fn, "b", b, "(B,M,4)"),
		checkBoxesFor(fn, "b", b, batch, m),
		operand.Output(fn, "dst", dst, result.Of()...),
		operand.Disjoint(fn, operand.Out("dst", dst), operand.In("a", a), operand.In("b", b)),
		check.Choice(fn, "extent", extent, Inclusive),
	); err != nil || dst.Len() == 0 {
		return err
	}
	level := dispatch.Active()
	first, second, out := operand.Read(level, a), operand.Read(level, b), operand.Write(dst)
	defer first.Release()
	defer second.Release()
	iouJob{level, out.Data, first.Data, second.Data, n, m, extent, what}.start(batch.Len())
	out.Commit(level)
	return nil
}

// iouJob has an item for each row of the result.
type iouJob struct {
	level     dispatch.Level
	dst, a, b []float32
	n, m      int
	extent    Extent
	measure   measure
}

func (j iouJob) start(images int) {
	if len(j.b) == 4*j.m && len(j.a) == 4*images*j.n { // one b for all makes them one image
		images, j.n = 1, images*j.n
	}
	parallel.For(j, images*j.n, (3 * parallel.Cheap).Times(j.m+4).Of(images*j.n))
}

func (j iouJob) Run(from, to int) {
	var a arena
	defer a.release()
	room := borrow[float32](&a, 5*j.m)
	for from < to {
		image, row := from/j.n, from%j.n
		rows := min(to-from, j.n-row)
		boxes := ofImage(j.a, image, 4*j.n)[4*row:][:4*rows]
		others := ofImage(j.b, image, 4*j.m)
		// IoU is symmetric, so the vectors can run along whichever list is long.
		switch {
		case j.measure == largestIoU && 2*rows < narrow && j.m >= 4*narrow:
			j.maxOfFew(j.dst[from:][:rows], boxes, others)
		case j.measure == largestIoU:
			newBoxColumns(j.level, room, others, j.extent).maxIoU(j.level, j.dst[from:][:rows], boxes)
		case j.m < narrow && rows >= 4*narrow:
			j.iouWithFew(j.dst[from*j.m:][:rows*j.m], boxes, others)
		default:
			newBoxColumns(j.level, room, others, j.extent).compare(j.level, j.measure, j.dst[from*j.m:][:rows*j.m], boxes)
		}
		from += rows
	}
}

// compareWithFew hands visit the IoUs of each of a few boxes, as a row, with n of many from position at.
func (j iouJob) compareWithFew(many, few []float32, visit func(at, n int, rows []float32)) {
	const step = 256
	var a arena
	defer a.release()
	columns, room := borrow[float32](&a, 5*step), borrow[float32](&a, len(few)/4*step)
	for at := 0; 4*at < len(many); at += step {
		n := min(step, len(many)/4-at)
		rows := room[:len(few)/4*n]
		newBoxColumns(j.level, columns[:5*n], many[4*at:][:4*n], j.extent).compare(j.level, j.measure, rows, few)
		visit(at, n, rows)
	}
}

func (j iouJob) iouWithFew(dst, many, few []float32) {
	j.compareWithFew(many, few, func(at, n int, rows []float32) { flat.Transpose(j.level, dst[at*j.m:], rows, j.m, n, j.m, n) })
}

func (j iouJob) maxOfFew(dst, few, many []float32) {
	clear(dst)
	j.compareWithFew(many, few, func(_, n int, rows []float32) {
		for i := range dst {
			top, _ := bestOf(j.level, rows[i*n:][:n], keepNaN)
			dst[i] = max(dst[i], top)
		}
	})
}

// boxColumns is boxes laid out for comparing one with many: in blocks, each in the
// form of generic.BoxColumns.
type boxColumns struct {
	data   []float32
	extent Extent
}

// columnsBlock is the number of boxes in a block, which then fits the first-level cache.
const columnsBlock = 1024

// newBoxColumns puts the columns in room, which has five elements for each box.
func newBoxColumns(level dispatch.Level, room, boxes []float32, extent Extent) boxColumns {
	c := boxColumns{room, extent}
	for at, part := range c.blocks {
		dispatch.BoxColumns(level, part, boxes[4*at:][:len(part)/5*4], extent.offset())
	}
	return c
}

// blocks yields each block with the number of its first box.
func (c boxColumns) blocks(yield func(int, []float32) bool) {
	for at := 0; 5*at < len(c.data); at += columnsBlock {
		if !yield(at, c.data[5*at:min(5*(at+columnsBlock), len(c.data))]) {
			return
		}
	}
}

// iou fills a row of dst for each of boxes, of which there is at least one.
func (c boxColumns) iou(level dispatch.Level, dst, boxes []float32) {
	stride := len(c.data) / 5
	for at, part := range c.blocks {
		end := len(dst) - stride + at + len(part)/5
		dispatch.PairwiseIoU(level, dst[at:end], boxes, part, stride, c.extent.offset())
	}
}

func (c boxColumns) maxIoU(level dispatch.Level, dst, boxes []float32) {
	clear(dst)
	for _, part := range c.blocks {
		dispatch.RaiseToIoU(level, dst, boxes, part, c.extent.offset())
	}
}
