package main

import (
	"testing"

	"github.com/lanes/lanes/internal/testers"
	"github.com/lanes/lanes/internal/testkit"
	"github.com/lanes/lanes/internal/trial"
)

// BenchmarkKernel times every enrolled kernel by itself, on data that stays in the caches.
func BenchmarkKernel(b *testing.B) {
	const length = 2048
	for _, kernel := range testers.All {
		for _, level := range testkit.Levels(b) {
			b.Run(kernel.Name+"/isa="+level.String(), func(b *testing.B) {
				trial.Time(kernel.Tester, level, length, func(call func(), bytes int) {
					b.SetBytes(int64(bytes))
					for b.Loop() {
						call()
					}
				})
			})
		}
	}
}
