package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testers"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/internal/test/trial"
)

// BenchmarkKernel times every enrolled kernel by itself, on data that stays in the caches.
func BenchmarkKernel(b *testing.B) {
	const length = 2048
	for _, kernel := range testers.All {
		for _, level := range testkit.Levels(b) {
			b.Run(kernel.Name+"/isa="+level.String(), func(b *testing.B) {
				trial.Time(kernel.Tester, level, length, func(call func(dispatch.Level), bytes int) {
					b.SetBytes(int64(bytes))
					for b.Loop() {
						call(level)
					}
				})
			})
		}
	}
}

// BenchmarkWideVectors reports how many times as fast each kernel is with AVX-512 as with AVX2.
// The two take turns on the same memory, since its place in the caches can matter more than the level.
func BenchmarkWideVectors(b *testing.B) {
	if !slices.Contains(dispatch.Available(), dispatch.AVX512) {
		b.Skip("this CPU has no AVX-512")
	}
	for _, kernel := range testers.All {
		if strings.HasPrefix(kernel.Name, "SortItems") || kernel.Name == "SortNarrowItems" {
			continue // each level has networks of its own size
		}
		for _, length := range []int{2000, 32000} {
			b.Run(fmt.Sprintf("%s/n=%d", kernel.Name, length), func(b *testing.B) {
				trial.Time(kernel.Tester, dispatch.AVX512, length, func(call func(dispatch.Level), _ int) { timeWidths(b, call) })
			})
		}
	}
}

func timeWidths(b *testing.B, call func(dispatch.Level)) {
	at := func(level dispatch.Level) func() error {
		return func() error { call(level); return nil }
	}
	narrow, wide := timeInTurns(b, time.Millisecond, at(dispatch.AVX2), at(dispatch.AVX512))
	b.ReportMetric(wide, "ns/op")
	b.ReportMetric(narrow/wide, "x-avx2")
}
