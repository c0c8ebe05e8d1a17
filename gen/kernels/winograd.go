package kernels

import (
	"github.com/lanes/lanes/gen/emit"
	"github.com/lanes/lanes/gen/simd"
)

func init() {
	registerIn("dense", "winograd",
		emit.Kernel{
			Name: "WinogradInput", Signature: "[T Number](dst, x []T, side, tiles, channels, tileStride, xStride int)", Types: emit.Over(simd.F32, simd.I16),
			Split: emit.Split{
				Items: "tiles", Cost: "4 * channels",
				Args: "dst[at*tileStride:], x[at*side*channels:], side, end-at, channels, tileStride, xStride",
			},
			Tester: "winogradInput", Body: forEitherSide(winogradInput),
		},
		emit.Kernel{
			Name: "WinogradOutput", Signature: "[T Float](dst, sums []T, side, height, width, pitch, tileStride, pointStride, " + epilogueParams, Types: emit.Over(simd.F32),
			Split: emit.Split{
				Items: "(width + side - 1) / side", Cost: "8 * cols",
				Args: "dst[at*side*dstStride:], sums[at*tileStride:], side, height, min(end*side, width)-at*side, pitch, tileStride, pointStride, " +
					epilogueArgs("at*side"),
			},
			Tester: "winogradOutput", Body: forEitherSide(winogradOutput),
		},
		emit.Kernel{
			Name: "QuantizedWinogradOutput", Signature: "[D Number](dst []D, sums []int32, height, width, pitch, tileStride, pointStride, " + quantizedParams,
			Types: emit.Over(quantizedOutputs...),
			Split: emit.Split{
				Items: "(width + 1) / 2", Cost: "4 * cols",
				Args: "dst[at*2*dstStride:], sums[at*tileStride:], height, min(end*2, width)-at*2, pitch, tileStride, pointStride, " + quantizedArgs("at*2"),
			},
			Tester: "quantizedWinogradOutput", Body: func(f *simd.Func) { winogradOutput(f, 2) },
		},
	)
}

// The points of 4×4 tiles are 0, ±near, ±far and ∞, as in generic. Those of 2×2 tiles are 0, ±1 and ∞.
const nearPoint, farPoint = 0.625, 1.5

func forEitherSide(body func(f *simd.Func, side int)) func(*simd.Func) {
	return func(f *simd.Func) {
		if !f.Slice("dst").Elem.IsFloat() { // only the points of the small tiles are whole
			body(f, 2)
			return
		}
		f.IfElse(f.Arg("side").Eq(f.Const(2)), func() { body(f, 2) }, func() { body(f, 4) })
	}
}

// spreadInputs is the input transform along one axis. Opposite points share their even and odd halves.
func spreadInputs(d []simd.Vec, put func(simd.Vec)) {
	if len(d) == 4 {
		put(d[2].Sub(d[0]))
		put(d[2].Add(d[1]))
		put(d[2].Sub(d[1]))
		put(d[3].Sub(d[1]))
		return
	}
	const near2, far2 = nearPoint * nearPoint, farPoint * farPoint
	c := d[0].Const
	end := func(d []simd.Vec) { put(d[4].SubProduct(d[2], c(near2+far2)).AddProduct(d[0], c(near2*far2))) }
	pair := func(point, otherSquared float64) {
		even, odd := d[4].SubProduct(d[2], c(otherSquared)), d[3].SubProduct(d[1], c(otherSquared))
		put(even.AddProduct(odd, c(point)))
		put(even.SubProduct(odd, c(point)))
	}
	end(d)
	pair(nearPoint, far2)
	pair(farPoint, near2)
	end(d[1:])
}

// gatherOutputs is the output transform along one axis, of the values m(0) to m(side+1).
func gatherOutputs(side int, m func(i int) simd.Vec) []simd.Vec {
	pair := func(i int) (even, odd simd.Vec) {
		plus, minus := m(i), m(i+1)
		return plus.Add(minus), plus.Sub(minus)
	}
	nearEven, nearOdd := pair(1)
	if side == 2 {
		return []simd.Vec{nearEven.Add(m(0)), nearOdd.Add(m(3))}
	}
	const near2, far2 = nearPoint * nearPoint, farPoint * farPoint
	c := nearEven.Const
	farEven, farOdd := pair(3)
	first, third := nearEven.Add(farEven).Add(m(0)), nearEven.Mul(c(near2)).AddProduct(farEven, c(far2))
	last := m(5).AddProduct(nearOdd, c(near2*nearPoint)).AddProduct(farOdd, c(far2*farPoint))
	return []simd.Vec{first, nearOdd.Mul(c(nearPoint)).AddProduct(farOdd, c(farPoint)), third, last}
}

// winogradInput transforms a vector of channels along each row of a patch into the frame, and from there down each column.
func winogradInput(f *simd.Func, side int) {
	t, n := f.Slice("x").Elem, side+2
	lanes, channels := f.Lanes(t), f.Arg("channels")
	halfway := f.Local(t, n*n*lanes)
	f.Range(f.Arg("tiles"), func(tile simd.Int) {
		f.For(f.Const(0), channels, lanes, func(c simd.Int) {
			row := f.Slice("x").At(tile.Times(side).Mul(channels).Add(c)).Var()
			for i := range n {
				from, to := row.Var(), halfway.Plus(i*lanes)
				spreadInputs(several(n, func(int) simd.Vec {
					defer from.Advance(channels)
					return from.Load()
				}), func(v simd.Vec) {
					to.Store(v)
					to = to.Plus(n * lanes)
				})
				row.Advance(f.Arg("xStride"))
			}
			column, down := f.Slice("dst").At(tile.Mul(f.Arg("tileStride")).Add(c)).Var(), channels.Times(n)
			for j := range n {
				to := column.Var()
				spreadInputs(several(n, func(i int) simd.Vec { return halfway.Plus((j*n + i) * lanes).Load() }), func(v simd.Vec) {
					to.Store(v)
					to.Advance(down)
				})
				column.Advance(channels)
			}
		})
	})
}

// winogradOutput transforms a line of channels down each column into the frame. Each row from there is a tile for the epilogue.
func winogradOutput(f *simd.Func, side int) {
	t, n := f.Slice("sums").Elem, side+2
	lanes, lineLen := f.Lanes(t), simd.LineBytes/t.Size()
	halfway, first := f.Local(t, side*n*lineLen), f.Slice("sums").Var()
	x, col, y := f.Const(0).Var(), f.Const(0).Var(), f.Const(0).Var()
	e := epilogue{
		f: f, rows: side, vectors: lineLen / lanes, quantized: !t.IsFloat(),
		row: func() simd.Int { return y.Mul(f.Arg("pitch")).Add(x) }, col: func() simd.Int { return col },
		height: func() simd.Int { return f.Arg("width").Sub(x).Min(f.Const(side)) },
	}
	downColumns := func() {
		column, across := first.At(col).Var(), f.Arg("pointStride")
		down := across.Times(n)
		f.For(f.Const(0), f.Const(n*lineLen), lineLen, func(j simd.Int) {
			rows := []simd.Ptr{column}
			for i := 1; i < n; i++ {
				if rows = append(rows, rows[i-1].At(down)); i%2 == 0 { // the odd ones take no register
					rows[i] = rows[i].Var()
				}
			}
			for at := 0; at < lineLen; at += lanes {
				for i, v := range gatherOutputs(side, func(i int) simd.Vec { return rows[i].Plus(at).Load() }) {
					halfway.At(j).Plus(i*n*lineLen + at).Store(v)
				}
			}
			column.Advance(across)
		})
	}
	alongRow := func(finish func(sumTile)) {
		e.switchWidth(func(width int) {
			row, sums := halfway.At(y.Times(n*lineLen)).Var(), make(sumTile, side)
			for v := range width {
				for r, sum := range gatherOutputs(side, func(j int) simd.Vec { return row.Plus(j*lineLen + v*lanes).Load() }) {
					sums[r] = append(sums[r], sum.Var())
				}
			}
			if e.quantized {
				sums.update(func(fourfold simd.Vec) simd.Vec { return fourfold.Shr(2) })
				e.withOffsets(sums, func(offsets []simd.Vec) {
					for _, row := range sums {
						addEach(row, offsets)
					}
				})
			}
			finish(sums)
		})
	}
	countUp(f, x, "width", side, func() {
		countUp(f, col, "cols", lineLen, func() {
			downColumns()
			countUp(f, y, "height", 1, func() { e.emit(alongRow) })
		})
		first.Advance(f.Arg("tileStride"))
	})
}
