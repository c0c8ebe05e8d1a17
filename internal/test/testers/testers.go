// Package testers has one tester for each kind of kernel, and the generated
// list of all kernels. A tester gets the dispatch entry as its second argument.
package testers

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
	"github.com/lanes/lanes/internal/test/trial"
)

// Kernel is a kernel for one choice of types.
type Kernel struct {
	Family, Name string
	Tester       trial.Tester // nil if its declaration names none
}

// All lists every kernel that has assembly.
var All []Kernel

func enrol(family, name string, tester trial.Tester) { All = append(All, Kernel{family, name, tester}) }

func unary[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T)) {
	x := trial.In[T](c, c.Len())
	dst := trial.OutOrInPlace(c, x)
	c.Run(func() { kernel(c.Level, dst, x) })
}

func binary[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, []T)) {
	a, b := trial.In[T](c, c.Len()), trial.In[T](c, c.Len())
	dst := trial.OutOrInPlace(c, [][]T{a, b}[c.Int(0, 0, 1)])
	c.Run(func() { kernel(c.Level, dst, a, b) })
}

func binaryScalar[T elem.Element](c *trial.Case, kernel func(dispatch.Level, []T, []T, T)) {
	a, b := trial.In[T](c, c.Len()), trial.Value[T](c)
	dst := trial.OutOrInPlace(c, a)
	c.Run(func() { kernel(c.Level, dst, a, b) })
}
