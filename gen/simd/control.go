package simd

import "fmt"

func (f *Func) newLabel(name string) string {
	require(f.endTurn == nil, "a branch inside Lockstep")
	f.labels++
	return fmt.Sprint(name, f.labels)
}

// Exit leaves a [Func.Block].
type Exit struct {
	f     *Func
	label string
}

// If leaves the block when c holds.
func (e Exit) If(c Cond) { e.f.target.Branch(c.test(), e.label) }

// Now leaves the block.
func (e Exit) Now() { e.f.target.Jump(e.label) }

// Block runs body, which may leave early. Around a loop that is a break, and
// inside one a continue.
func (f *Func) Block(body func(Exit)) {
	exit := Exit{f, f.newLabel("done")}
	body(exit)
	f.target.Label(exit.label)
}

// If runs then when c holds.
func (f *Func) If(c Cond, then func()) {
	f.Block(func(exit Exit) {
		exit.If(c.Not())
		then()
	})
}

// IfElse runs then when c holds, and otherwise when it does not.
func (f *Func) IfElse(c Cond, then, otherwise func()) {
	f.Block(func(exit Exit) {
		f.If(c, func() {
			then()
			exit.Now()
		})
		otherwise()
	})
}

// Switch emits body once for each value from first to last, and runs the one
// for x, which must be in that range.
func (f *Func) Switch(x Int, first, last int, body func(value int)) {
	if first == last {
		body(first)
		return
	}
	middle := (first + last) / 2
	f.IfElse(x.Le(f.Const(middle)),
		func() { f.Switch(x, first, middle, body) },
		func() { f.Switch(x, middle+1, last, body) })
}

// Repeat runs body, and again for as long as the condition that it returns holds.
func (f *Func) Repeat(body func() Cond) {
	f.inLoop(func() {
		top := f.newLabel("loop")
		f.target.Label(top)
		f.target.Branch(body().test(), top)
	})
}

// While runs body for as long as c, a comparison of variables, holds.
func (f *Func) While(c Cond, body func()) {
	f.If(c, func() {
		f.Repeat(func() Cond {
			body()
			return c
		})
	})
}

// For runs body for i = from, from+step, … below to.
func (f *Func) For(from, to Int, step int, body func(i Int)) {
	i := from.Var()
	f.While(i.Lt(to), func() {
		body(i)
		i.Set(i.Plus(step))
	})
}

// Range runs body for i = 0, 1, … below n.
func (f *Func) Range(n Int, body func(i Int)) { f.For(f.Const(0), n, 1, body) }
