package simd

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lanes/lanes/gen/regalloc"
)

// Splat returns value in every lane. Ask for a constant where it is used: it
// is moved out of the loop if there is a register to spare.
func (f *Func) Splat(t Type, value float64) Vec { return f.SplatBits(t, t.encode(value)) }

// SplatBits returns the bit pattern in every lane.
func (f *Func) SplatBits(t Type, bits uint64) Vec {
	return f.vector(t, f.constant(Pattern(t, 1, func(int) uint64 { return bits })))
}

// Vector returns the constant whose lanes hold value(0), value(1), ….
func (f *Func) Vector(t Type, value func(lane int) int) Vec {
	return f.vector(t, f.constant(Pattern(t, f.Lanes(t), func(i int) uint64 { return t.encode(float64(value(i))) })))
}

// Iota returns 0, 1, 2, ….
func (f *Func) Iota(t Type) Vec { return f.Vector(t, func(lane int) int { return lane }) }

// Table returns the address of n read-only elements with the given bits.
func (f *Func) Table(t Type, n int, bits func(i int) uint64) Ptr {
	return Ptr{f: f, Elem: t, addr: Addr{Base: f.target.SymbolAddress(f.data.symbol(Pattern(t, n, bits)))}}
}

// Pattern lays out n elements as they are in memory.
func Pattern(t Type, n int, bits func(i int) uint64) []byte {
	var out []byte
	for i := range n {
		out = append(out, binary.LittleEndian.AppendUint64(nil, bits(i))[:t.Size()]...)
	}
	return out
}

// host lets a target ask for constants.
type host struct{ f *Func }

func (h host) Constant(pattern []byte) Reg { return h.f.constant(pattern) }
func (h host) Symbol(data []byte) string   { return h.f.data.symbol(data) }

// hoister moves constants out of outermost loops.
type hoister struct {
	plan    hoistPlan
	loops   []outerLoop
	depth   int
	hoisted map[string]Reg
}

// hoistPlan lists the constants to load before each outermost loop, by its number.
type hoistPlan map[int][]string

type outerLoop struct {
	start, end int            // instructions
	weight     map[string]int // by constant: its uses, counting more in inner loops
}

func (f *Func) constant(pattern []byte) Reg {
	key := string(shortestPeriod(pattern))
	if f.depth > 0 {
		f.loops[len(f.loops)-1].weight[key] += 1 << (3 * f.depth)
	}
	if r, ok := f.hoisted[key]; ok {
		return r
	}
	r, ok := f.shared[key]
	if !ok {
		r = f.target.LoadConstant([]byte(key))
	}
	if f.shared != nil {
		f.shared[key] = r
	}
	return r
}

// shortestPeriod returns the shortest prefix, of at least 4 bytes, that repeats to give pattern.
func shortestPeriod(pattern []byte) []byte {
	if len(pattern) < 4 {
		return bytes.Repeat(pattern, 4/len(pattern))
	}
	for half := len(pattern) / 2; half >= 4 && bytes.Equal(pattern[:half], pattern[half:]); half /= 2 {
		pattern = pattern[:half]
	}
	return pattern
}

// inLoop runs emit, which emits one loop.
func (f *Func) inLoop(emit func()) {
	if f.depth == 0 {
		f.hoisted = map[string]Reg{}
		for _, key := range f.plan[len(f.loops)] {
			f.hoisted[key] = f.target.LoadConstant([]byte(key))
		}
		f.loops = append(f.loops, outerLoop{start: f.position(), weight: map[string]int{}})
	}
	f.depth++
	emit()
	if f.depth--; f.depth == 0 {
		f.loops[len(f.loops)-1].end = f.position()
		f.hoisted = nil
	}
}

func (f *Func) position() int {
	program, _ := f.target.Program()
	return len(program.Insts)
}

// planHoisting gives each loop's spare registers, but for reserve, to its most used constants.
func (f *Func) planHoisting(reserve int) hoistPlan {
	program, limits := f.target.Program()
	pressure := program.Pressure(regalloc.Vector)
	plan := hoistPlan{}
	for i, loop := range f.loops {
		keys := slices.SortedFunc(maps.Keys(loop.weight), func(a, b string) int {
			return cmp.Or(loop.weight[b]-loop.weight[a], strings.Compare(a, b))
		})
		spare := limits[regalloc.Vector] - slices.Max(pressure[loop.start:loop.end]) - reserve
		if n := min(spare, len(keys)); n > 0 {
			plan[i] = keys[:n]
		}
	}
	return plan
}

// Data is the read-only data of one assembly file.
type Data struct{ symbols map[string][]byte }

// symbol names data by its content, so that one kernel's change leaves the others' text alone.
func (d *Data) symbol(data []byte) string {
	data = append(slices.Clone(data), make([]byte, -len(data)&3)...)
	digest := sha256.Sum256(data)
	name := fmt.Sprintf("table_%x", digest[:5])
	if len(data) <= 8 {
		bigEndian := slices.Clone(data)
		slices.Reverse(bigEndian)
		name = fmt.Sprintf("const_%x", bigEndian)
	}
	if d.symbols == nil {
		d.symbols = map[string][]byte{}
	}
	d.symbols[name] = data
	return name
}

// Text returns the directives that define the symbols to which code refers.
func (d *Data) Text(code string) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d.symbols)) {
		if !strings.Contains(code, name+"<>") {
			continue
		}
		data := d.symbols[name]
		for at := 0; at < len(data); at += 8 {
			var word [8]byte
			size := copy(word[:], data[at:])
			fmt.Fprintf(&out, "DATA %s<>+%d(SB)/%d, $0x%0*x\n", name, at, size, 2*size, binary.LittleEndian.Uint64(word[:]))
		}
		fmt.Fprintf(&out, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n\n", name, len(data))
	}
	return out.String()
}
