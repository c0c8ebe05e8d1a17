// Package simd is the language in which kernels are written: ordinary Go that,
// when run, emits one assembly function for one instruction set.
//
// Values ([Int], [Ptr], [Vec], [Mask]) are immutable, and each operation gives
// a new one. A value that changes in a loop or a branch is made with Var and
// assigned with Set. Go's own loops and ifs run in the generator, so they
// unroll and specialise; those of [Func] run in the kernel.
//
// Misuse, such as adding vectors of different types, panics in the generator.
package simd

import (
	"errors"
	"fmt"

	"github.com/lanes/lanes/gen/regalloc"
)

// Param is a parameter or a result of a function.
type Param struct {
	Name   string
	Type   Type // of the elements, for a slice
	Slice  bool
	Offset int // in the caller's frame
}

// Decl declares an assembly function.
type Decl struct {
	Name            string
	Signature       string // in Go, from the opening parenthesis
	Params, Results []Param
	ArgBytes        int
	// Stream asks for whole-vector stores to the first parameter to bypass the
	// caches. The caller aligns it.
	Stream bool
	// ByteDots allows the extension that adds four products of bytes at once: VNNI or SDOT.
	ByteDots bool
}

// Backend makes the target for each function of an instruction set.
type Backend struct {
	ISA       ISA
	NewTarget func(Decl, Host) Target
}

// Func is a function under construction.
type Func struct {
	isa     ISA
	decl    Decl
	target  Target
	data    *Data
	written map[string]bool
	labels  int
	frame   int // bytes
	locals  Reg // the aligned start of the frame
	// streamed is the slice whose whole vectors now bypass the caches, if any.
	streamed string
	returned bool
	hoister
	lockstep
}

// Built is a finished function.
type Built struct {
	Text    string
	Written map[string]bool // the slice parameters that it stores to
}

// Build runs body and returns the function that it emits. Constants go to data.
func Build(b Backend, decl Decl, data *Data, body func(*Func)) (Built, error) {
	run := func(data *Data, plan hoistPlan) *Func {
		f := &Func{isa: b.ISA, decl: decl, data: data, written: map[string]bool{}, hoister: hoister{plan: plan}}
		f.target = b.NewTarget(decl, host{f})
		align := b.ISA.VectorBytes()
		f.locals = f.scalar(f.target.FrameAddress(align - 1)).RoundDown(align).register()
		if decl.Stream {
			f.streamed = decl.Params[0].Name
		}
		body(f)
		if len(decl.Results) == 0 {
			f.Return()
		}
		return f
	}
	// A first run shows how many registers each loop has left for constants.
	survey := run(&Data{}, nil)
	for reserve := 0; ; reserve++ {
		plan := survey.planHoisting(reserve)
		f := run(data, plan)
		program, limits := f.target.Program()
		allocation, err := program.Allocate(limits)
		if errors.Is(err, regalloc.ErrPressure) && len(plan) > 0 {
			continue
		}
		if err != nil {
			return Built{}, fmt.Errorf("%s: %w", decl.Name, err)
		}
		text, err := f.target.Text(allocation, f.frame)
		return Built{Text: text, Written: f.written}, err
	}
}

// ISA returns the instruction set, for kernels that do better with a way of their own.
func (f *Func) ISA() ISA { return f.isa }

// HasByteDots reports whether the function is the form with [Decl.ByteDots].
func (f *Func) HasByteDots() bool { return f.decl.ByteDots }

// Lanes returns how many elements of type t a vector holds.
func (f *Func) Lanes(t Type) int { return f.isa.VectorBytes() / t.Size() }

// Registers returns how many vectors can be live at once.
func (f *Func) Registers() int {
	_, limits := f.target.Program()
	return limits[regalloc.Vector]
}

func (f *Func) param(name string, slice bool) Param {
	for _, p := range f.decl.Params {
		if p.Name == name && p.Slice == slice {
			return p
		}
	}
	panic(fmt.Sprintf("%s: no such parameter: %s (slice: %t)", f.decl.Name, name, slice))
}

// Slice returns the address of the first element of a slice parameter. Like
// Len and Arg it loads from the frame at each call, so a kernel that is short
// of registers can ask again where it needs the value.
func (f *Func) Slice(name string) Ptr {
	p := f.param(name, true)
	base := f.target.LoadScalar(U64, Addr{Arg: name + "_base", Offset: p.Offset})
	return Ptr{f: f, Elem: p.Type, addr: Addr{Base: base}, param: name}
}

// Len returns the length of a slice parameter.
func (f *Func) Len(name string) Int {
	return f.scalar(f.target.LoadScalar(I64, Addr{Arg: name + "_len", Offset: f.param(name, true).Offset + 8}))
}

// Arg returns an integer or bool parameter, or the bits of a float.
func (f *Func) Arg(name string) Int {
	p := f.param(name, false)
	return f.scalar(f.target.LoadScalar(p.Type, Addr{Arg: name, Offset: p.Offset}))
}

// SplatArg returns a scalar parameter in every lane.
func (f *Func) SplatArg(name string) Vec {
	p := f.param(name, false)
	return f.vector(p.Type, f.target.LoadBroadcast(p.Type, Addr{Arg: name, Offset: p.Offset}))
}

// Return leaves the function. A float result is given as its bits: see [Vec.Lane].
// A function with no results returns by itself at its end.
func (f *Func) Return(results ...Int) {
	require(len(results) == len(f.decl.Results), "Return: wrong number of results")
	for i, p := range f.decl.Results {
		f.target.StoreScalar(p.Type, Addr{Arg: p.Name, Offset: p.Offset}, results[i].register())
	}
	f.target.Return()
	f.returned = true
}

// StreamIf runs body. If the condition holds and the target can, whole vectors that
// body stores to the slice bypass the caches; the condition must see to their alignment.
func (f *Func) StreamIf(c func() Cond, slice string, body func()) {
	if _, ok := f.target.(Streamer); !ok {
		body()
		return
	}
	f.IfElse(c(), func() { f.Stream(slice, body) }, body)
}

// Stream is StreamIf without a condition.
func (f *Func) Stream(slice string, body func()) {
	require(!f.returned, "Stream after a Return, which would lack the fence")
	f.streamed = slice
	body()
	f.streamed = ""
}

// Local returns uninitialised room for n elements in the function's frame,
// aligned to a vector.
func (f *Func) Local(t Type, n int) Ptr {
	align := f.isa.VectorBytes()
	f.frame = max(f.frame, align) // the room that aligning may skip
	p := Ptr{f: f, Elem: t, addr: Addr{Base: f.locals, Offset: f.frame - align}}
	f.frame += (n*t.Size() + align - 1) / align * align
	return p
}

func require(ok bool, message string) {
	if !ok {
		panic("simd: " + message)
	}
}
