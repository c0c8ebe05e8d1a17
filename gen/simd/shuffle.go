package simd

import "slices"

// AnyLane leaves a lane of a shuffle undefined.
const AnyLane = -1

// Shuffle returns the vector whose lane i is lane from(i) of v. Lanes are of 32
// or 64 bits. The target picks the cheapest instructions for the pattern.
func (v Vec) Shuffle(from func(lane int) int) Vec { return v.ShuffleWith(v, from) }

// ShuffleWith is Shuffle over the lanes of v followed by those of w.
func (v Vec) ShuffleWith(w Vec, from func(lane int) int) Vec {
	v.match(w)
	require(v.Type.Size() >= 4, "Shuffle needs lanes of 32 or 64 bits")
	words := v.Type.Size() / 4
	pattern := make([]int, v.Lanes()*words)
	for i := range pattern {
		if pattern[i] = from(i / words); pattern[i] != AnyLane {
			pattern[i] = pattern[i]*words + i%words
		}
	}
	if Fits(pattern, func(i int) int { return i }) {
		return v.with(v.f.copyOf(v.reg))
	}
	return v.with(v.f.target.Shuffle(v.reg, w.reg, pattern))
}

// Permute returns the vector whose 32-bit lane i is lane indices[i] of v.
func (v Vec) Permute(indices Vec) Vec {
	require(v.Type.Size() == 4 && indices.Type.Size() == 4, "Permute needs 32-bit lanes")
	return v.As(U32).binary(OpPermute, indices.As(U32)).As(v.Type)
}

// ShuffleBytes rearranges the bytes within each block. An index is 0 to 15, or
// 128 and above for a zero byte.
func (v Vec) ShuffleBytes(indices Vec) Vec {
	return v.As(U8).binary(OpShuffleBytes, indices).As(v.Type)
}

// Upper returns the upper half of v in its lower half.
func (v Vec) Upper() Vec {
	n := v.f.Lanes(U64)
	return v.As(U64).Shuffle(func(i int) int { return (i + n/2) % n }).As(v.Type)
}

// Join returns the lower half of v followed by the lower half of w.
func (v Vec) Join(w Vec) Vec {
	n := v.f.Lanes(U64)
	return v.As(U64).ShuffleWith(w.As(U64), func(i int) int { return i + i/(n/2)*(n/2) }).As(v.Type)
}

// Reduce combines all lanes with op, such as Vec.Add, and returns the result in
// every lane.
func (v Vec) Reduce(op func(a, b Vec) Vec) Vec {
	for distance := 1; distance < v.Lanes(); distance *= 2 {
		v = op(v, v.exchange(distance*v.Type.Size()))
	}
	return v
}

// exchange swaps neighbouring pieces of so many bytes, a power of two.
func (v Vec) exchange(bytes int) Vec {
	if bytes < 4 {
		return v.ShuffleBytes(v.f.Vector(U8, func(i int) int { return i%BlockBytes ^ bytes }))
	}
	return v.As(U32).Shuffle(func(i int) int { return i ^ bytes/4 }).As(v.Type)
}

// Tree combines vectors with op in pairs, which keeps dependency chains short.
func Tree(vs []Vec, op func(a, b Vec) Vec) Vec {
	if len(vs) == 1 {
		return vs[0]
	}
	return op(Tree(vs[:len(vs)/2], op), Tree(vs[len(vs)/2:], op))
}

// Fold reduces as many vectors as there are lanes at once: lane i of the result
// is row(i) reduced with op, by the same tree as [Vec.Reduce].
func (f *Func) Fold(t Type, op func(a, b Vec) Vec, row func(i int) Vec) Vec {
	var fold func(first, n int) Vec
	fold = func(first, n int) Vec {
		if n == 1 {
			return row(first)
		}
		return op(unzipStage(fold(first, n/2), fold(first+n/2, n/2), n/2))
	}
	return fold(0, f.Lanes(t))
}

// Transpose transposes a square of as many vectors as there are lanes.
func Transpose(rows []Vec) []Vec {
	require(len(rows) == rows[0].Lanes(), "Transpose needs a square")
	return unzipStages(rows)
}

// TransposeBlocks transposes each block by itself, over as many vectors as a block has lanes.
func TransposeBlocks(rows []Vec) []Vec {
	require(len(rows)*rows[0].Type.Size() == BlockBytes, "TransposeBlocks needs squares")
	return unzipStages(rows)
}

func unzipStages(rows []Vec) []Vec {
	n := len(rows)
	for stage := 1; stage < n; stage *= 2 {
		next := make([]Vec, n)
		for i := range n / 2 {
			next[i], next[i+n/2] = unzipStage(rows[2*i], rows[2*i+1], stage)
		}
		rows = next
	}
	return rows
}

// unzipStage separates even from odd: lanes within each block in the early
// stages of a fold or transposition, and whole blocks in the late ones. Either
// is one instruction everywhere.
func unzipStage(a, b Vec, stage int) (even, odd Vec) {
	n, perBlock := a.Lanes(), BlockBytes/a.Type.Size()
	pick := func(parity int) Vec {
		return a.ShuffleWith(b, func(i int) int {
			block, lane := i/perBlock, i%perBlock
			if stage >= perBlock {
				return (2*block+parity)*perBlock + lane
			}
			from := 2*lane + parity
			return from/perBlock*n + block*perBlock + from%perBlock
		})
	}
	return pick(0), pick(1)
}

// Deinterleave takes vectors that hold consecutive rows of len(vs) columns, and
// returns one vector per column.
func Deinterleave(vs []Vec) []Vec {
	cols, n := len(vs), vs[0].Lanes()
	columns := make([]Vec, cols)
	if cols%2 == 1 {
		// With an odd stride, no two elements of a column share a lane.
		for c := range columns {
			source := make([]int, n)
			for row := range n {
				source[(row*cols+c)%n] = (row*cols + c) / n
			}
			columns[c] = blend(vs, source).Shuffle(func(row int) int { return (row*cols + c) % n })
		}
		return columns
	}
	for parity := range 2 {
		half := make([]Vec, cols/2)
		for i := range half {
			half[i] = vs[2*i].ShuffleWith(vs[2*i+1], func(lane int) int { return 2*lane + parity })
		}
		for i, column := range Deinterleave(half) {
			columns[2*i+parity] = column
		}
	}
	return columns
}

// Interleave undoes Deinterleave.
func Interleave(columns []Vec) []Vec {
	cols, n := len(columns), columns[0].Lanes()
	vs := make([]Vec, cols)
	if cols%2 == 1 {
		placed := make([]Vec, cols)
		for c := range placed {
			rowOf := make([]int, n)
			for row := range n {
				rowOf[(row*cols+c)%n] = row
			}
			placed[c] = columns[c].Shuffle(func(lane int) int { return rowOf[lane] })
		}
		for i := range vs {
			source := make([]int, n)
			for lane := range source {
				source[lane] = (i*n + lane) % cols
			}
			vs[i] = blend(placed, source)
		}
		return vs
	}
	var halves [2][]Vec
	for c, column := range columns {
		halves[c%2] = append(halves[c%2], column)
	}
	even, odd := Interleave(halves[0]), Interleave(halves[1])
	for i := range vs {
		vs[i] = even[i/2].ShuffleWith(odd[i/2], func(lane int) int { return lane%2*n + i%2*n/2 + lane/2 })
	}
	return vs
}

// blend takes each lane from the same lane of vs[source[lane]].
func blend(vs []Vec, source []int) Vec {
	v := vs[source[0]]
	for i, w := range vs {
		if i == source[0] || !slices.Contains(source, i) {
			continue
		}
		v = v.ShuffleWith(w, func(lane int) int {
			if source[lane] == i {
				return lane + len(source)
			}
			return lane
		})
	}
	return v
}
