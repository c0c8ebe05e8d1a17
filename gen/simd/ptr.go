package simd

import "math/bits"

// Ptr is the address of an element. Offsets count elements.
type Ptr struct {
	Elem    Type
	f       *Func
	addr    Addr
	param   string // the slice that it points into, if any
	mutable bool
}

// Plus returns the address n elements on.
func (p Ptr) Plus(n int) Ptr {
	p.addr.Offset += n * p.Elem.Size()
	p.mutable = false
	return p
}

// At returns the address i elements on. It is an addressing mode and costs no
// instruction, so it follows p and i if they are variables; Var fixes it.
func (p Ptr) At(i Int) Ptr {
	if n, known := i.known(); known {
		return p.Plus(n)
	}
	if p.addr.Index != 0 {
		p.addr = Addr{Base: p.f.target.Address(p.addr)}
	}
	p.addr.Index, p.addr.Scale, p.mutable = i.register(), p.Elem.Size(), false
	return p
}

// Lead returns how far ahead of p to prefetch n elements: by distance, or less near the end
// of the slice's capacity. Asking for a page that is not there costs a page walk each time.
func (p Ptr) Lead(distance, n Int) Int {
	f := p.f
	capacity := f.scalar(f.target.LoadScalar(I64, Addr{Arg: p.param + "_cap", Offset: f.param(p.param, true).Offset + 16}))
	room := f.Slice(p.param).At(capacity).Bits().Sub(p.Bits())
	if size := p.Elem.Size(); size > 1 {
		room = room.Shr(bits.Len(uint(size)) - 1)
	}
	return room.Sub(n).Min(distance)
}

// As returns the same address with another element type.
func (p Ptr) As(t Type) Ptr {
	p.Elem = t
	return p
}

// Detached returns p for reading only, as an address that may be set to other memory.
func (p Ptr) Detached() Ptr {
	p.param = ""
	return p
}

// Var returns a variable that starts as p.
func (p Ptr) Var() Ptr {
	p.addr, p.mutable = Addr{Base: p.f.target.Address(p.addr)}, true
	return p
}

// Set assigns to a variable.
func (p Ptr) Set(q Ptr) {
	require(p.mutable, "Set needs a variable: use Var")
	require(p.param == q.param, "Set must stay within one slice")
	p.f.target.Copy(p.addr.Base, p.f.target.Address(q.addr))
}

// Advance moves a variable n elements on.
func (p Ptr) Advance(n Int) { p.Set(p.At(n)) }

// Before is p < q.
func (p Ptr) Before(q Ptr) Cond { return p.Bits().Below(q.Bits()) }

// Bits returns the address as a number.
func (p Ptr) Bits() Int {
	if p.addr == (Addr{Base: p.addr.Base}) {
		return p.f.scalar(p.addr.Base)
	}
	return p.f.scalar(p.f.target.Address(p.addr))
}

// forWriting returns the address, and notes that the kernel writes to its slice.
func (p Ptr) forWriting() Addr {
	p.f.written[p.param] = true
	return p.addr
}

// LoadInt reads one element; of a float, its bits.
func (p Ptr) LoadInt() Int { return p.f.scalar(p.f.target.LoadScalar(p.Elem, p.addr)) }

// StoreInt writes the low bits of a as one element.
func (p Ptr) StoreInt(a Int) { p.f.target.StoreScalar(p.Elem, p.forWriting(), a.register()) }

// Load reads a whole vector.
func (p Ptr) Load() Vec { return p.LoadLow(p.f.Lanes(p.Elem)) }

// Store writes a whole vector.
func (p Ptr) Store(v Vec) { p.StoreLow(v, p.f.Lanes(p.Elem)) }

// LoadLow reads n elements, a power of two. The other lanes are zero.
func (p Ptr) LoadLow(n int) Vec { return p.f.vector(p.Elem, p.f.target.Load(p.addr, n*p.Elem.Size())) }

// StoreLow writes the first n lanes, a power of two.
func (p Ptr) StoreLow(v Vec, n int) {
	require(v.Type == p.Elem, "Store of "+v.Type.String()+" to "+p.Elem.String())
	f, bytes := p.f, n*p.Elem.Size()
	if streamer, ok := f.target.(Streamer); ok && f.streamed != "" && p.param == f.streamed && bytes == f.isa.VectorBytes() {
		streamer.Stream(p.forWriting(), v.reg)
		return
	}
	f.target.Store(p.forWriting(), v.reg, bytes)
}

// Splat reads one element into every lane.
func (p Ptr) Splat() Vec { return p.f.vector(p.Elem, p.f.target.LoadBroadcast(p.Elem, p.addr)) }

// Prefetch asks for the cache line at p, which need not exist.
func (p Ptr) Prefetch() { p.f.target.Prefetch(p.addr) }

// LineBytes is the size of a cache line.
const LineBytes = 64

// PrefetchElements asks once for each line's worth of n elements from p.
func (p Ptr) PrefetchElements(n int) {
	for i := 0; i < n; i += LineBytes / p.Elem.Size() {
		p.Plus(i).Prefetch()
	}
}

// LoadLanes reads the first n lanes, each from its own address.
func (f *Func) LoadLanes(n int, at func(lane int) Ptr) Vec {
	var v, block Vec
	for lane := range n {
		p := at(lane)
		perBlock := BlockBytes / p.Elem.Size()
		if lane%perBlock == 0 {
			block = p.LoadLow(1)
		} else {
			block = block.with(f.target.LoadLane(p.Elem, block.reg, lane%perBlock, p.addr))
		}
		if lane%perBlock == perBlock-1 || lane == n-1 {
			v = v.withBlock(lane/perBlock, block)
		}
	}
	return v
}

// Blocks returns the number of blocks in a vector.
func (f *Func) Blocks() int { return f.isa.VectorBytes() / BlockBytes }

// LoadBlocks reads each block of a vector from its own address.
func (f *Func) LoadBlocks(at func(block int) Ptr) Vec {
	var v Vec
	for block := range f.Blocks() {
		p := at(block)
		v = v.withBlock(block, p.LoadLow(BlockBytes/p.Elem.Size()))
	}
	return v
}

// StoreBlocks writes each block of v to its own address.
func (v Vec) StoreBlocks(at func(block int) Ptr) {
	perBlock := BlockBytes / v.Type.Size()
	for block := range v.f.Blocks() {
		at(block).StoreLow(v.Shuffle(func(lane int) int { return (block*perBlock + lane) % v.Lanes() }), perBlock)
	}
}

// withBlock builds a vector from its first block up.
func (v Vec) withBlock(block int, src Vec) Vec {
	if block == 0 {
		return src
	}
	return v.with(v.f.target.SetBlock(v.reg, block, src.reg))
}

// Gather reads p[index] for each lane of indices. It avoids x86's gather
// instruction, which is slow on many cores, and wrong for some registers in QEMU and Bochs.
func (p Ptr) Gather(indices Vec) Vec {
	return p.f.LoadLanes(indices.Lanes(), func(lane int) Ptr { return p.At(indices.Lane(lane)) })
}
