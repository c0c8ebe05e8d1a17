package kernels

import "github.com/lanes/lanes/gen/simd"

// streamable holds if the argument stream is set, and every plane of the slice starts a cache line.
func streamable(f *simd.Func, slice string) simd.Cond {
	p := f.Slice(slice)
	unaligned := p.Bits().Or(f.Arg("stride").Times(p.Elem.Size())).And(f.Const(lineBytes - 1))
	return unaligned.Lt(f.Arg("stream"))
}

// storePlanes runs body, whose stores to the slice bypass the caches if it is streamable.
func storePlanes(f *simd.Func, slice string, body func(streaming bool)) {
	f.StreamIf(func() simd.Cond { return streamable(f, slice) }, slice, body)
}
