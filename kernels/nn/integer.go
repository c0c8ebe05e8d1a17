package nn

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// IntegerMatMul is [MatMul] for integers, which wrap. It is plain Go, on one worker.
func IntegerMatMul[T int32 | int64](dst, a, b tensor.View[T]) error {
	const fn = "nn.IntegerMatMul"
	out, left, right := operand.Array(&dst), operand.Array(&a), operand.Array(&b)
	if err := check.First(out.Writable(fn, "dst"), left.Readable(fn, "a"), right.Readable(fn, "b")); err != nil {
		return err
	}
	shape, err := productShape(fn, &left.Shape, &right.Shape)
	if err = check.First(err, out.Shaped(fn, "dst", &shape), out.Apart(fn, "dst", "a", left), out.Apart(fn, "dst", "b", right)); err != nil || out.Len == 0 {
		return err
	}
	if right.Rank == 1 {
		insertAxis(0, right, out)
	}
	if left.Rank == 1 {
		insertAxis(1, left, out)
	}
	level := dispatch.Active()
	products, as, bs := operand.Write(dst), operand.Read(level, a), operand.Read(level, b)
	clear(products.Data)
	rows, depth, cols := dst.Size(-2), a.Size(-1), dst.Size(-1)
	for item := range out.Len / (rows * cols) {
		addProduct(out.Crew, products.Data[item*rows*cols:][:rows*cols],
			as.Data[sourceOf(item, dst, a)*rows*depth:], bs.Data[sourceOf(item, dst, b)*depth*cols:], depth, cols)
	}
	as.Release()
	bs.Release()
	products.Commit(level)
	return nil
}

// sourceOf returns the number of the matrix of x that broadcasts to the given one of dst.
func sourceOf[T int32 | int64](item int, dst, x tensor.View[T]) (source int) {
	for axis, step := -3, 1; axis >= -x.Rank(); axis-- {
		source += item % dst.Size(axis) % x.Size(axis) * step
		item, step = item/dst.Size(axis), step*x.Size(axis)
	}
	return source
}

// addProduct adds a · b to dst. All are row-major.
func addProduct[T int32 | int64](crew *parallel.Crew, dst, a, b []T, depth, cols int) {
	const termsPerLook = 64
	for row := range len(dst) / cols {
		sums := dst[row*cols:][:cols]
		for k, factor := range a[row*depth:][:depth] {
			if k%termsPerLook == 0 && crew.Stopped() {
				return
			}
			for col, x := range b[k*cols:][:cols] {
				sums[col] += factor * x
			}
		}
	}
}
