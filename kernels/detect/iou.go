package detect

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/parallel"
	"github.com/lanes/lanes/kernels/tensor"
)

// IoU sets dst (B,N,M) to the intersection over union of each box of a (B,N,4) with
// each of b (B,M,4), image by image. Either input may lack B, and then serves every
// image; if both do, so does dst.
//
// The result is I / (area of a + area of b − I + 1e-15). Two empty boxes give 0, as
// does a flipped box, and a NaN coordinate gives NaN.
func IoU(dst, a, b tensor.View[float32], extent Extent) error {
	return compareBoxes("detect.IoU", dst, a, b, extent, false)
}

// MaxIoU sets dst (B,N) to the maximum of each row of [IoU], without making the
// matrix. It is NaN if any of the row is, and 0 if M is 0.
func MaxIoU(dst, a, b tensor.View[float32], extent Extent) error {
	return compareBoxes("detect.MaxIoU", dst, a, b, extent, true)
}

func compareBoxes(fn string, dst, a, b tensor.View[float32], extent Extent, onlyMax bool) error {
	c := begin(fn)
	defer c.release()
	out, first, second := output(&c, "dst", dst), input(&c, "a", a), input(&c, "b", b)
	batch, n := first.boxList(&c, "(B,N,4)")
	otherBatch, m := second.boxList(&c, "(B,M,4)")
	if batch.size() == 1 && (otherBatch.size() != 1 || otherBatch.rank > batch.rank) {
		batch = otherBatch
	}
	second.isPerImage(&c, batch, m, 4)
	if onlyMax {
		out.is(&c, batch.with(n))
	} else {
		out.is(&c, batch.with(n, m))
	}
	apart(&c, &out, &first, &second)
	if c.note(check.Choice(fn, "extent", extent, Inclusive)); c.err != nil || out.size() == 0 {
		return c.err
	}
	iouJob{c.level, out.open(&c), first.read(&c), second.read(&c), n, m, extent, onlyMax}.start(batch.size())
	out.commit(&c)
	return c.err
}

// iouJob has an item for each row of the result.
type iouJob struct {
	level     dispatch.Level
	dst, a, b []float32
	n, m      int
	extent    Extent
	onlyMax   bool
}

func (j iouJob) start(images int) { parallel.For(j, images*j.n, nanoseconds(images*j.n, j.m/4+1)) }

func (j iouJob) Run(from, to int) {
	var a arena
	defer a.release()
	room := borrow[float32](&a, 5*j.m)
	for from < to {
		image, row := from/j.n, from%j.n
		rows := min(to-from, j.n-row)
		boxes := ofImage(j.a, image, 4*j.n)[4*row:][:4*rows]
		columns := newBoxColumns(j.level, room, ofImage(j.b, image, 4*j.m), j.extent)
		if j.onlyMax {
			columns.maxIoU(j.level, j.dst[from:][:rows], boxes)
		} else {
			columns.iou(j.level, j.dst[from*j.m:][:rows*j.m], boxes)
		}
		from += rows
	}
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
