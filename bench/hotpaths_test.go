package main

import (
	"strings"
	"testing"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/internal/test/testkit"
)

// BenchmarkHotPath times the public functions at their usual shapes.
func BenchmarkHotPath(b *testing.B) { benchmarkWorkloads(b, workload.HotPaths()) }

// BenchmarkSizeSweep times them from 64 elements up. To compare the back ends: benchstat -col /isa.
func BenchmarkSizeSweep(b *testing.B) { benchmarkWorkloads(b, workload.Sweep()) }

func benchmarkWorkloads(b *testing.B, workloads []workload.Workload) {
	for _, w := range workloads {
		function, size, _ := strings.Cut(w.Name, " ")
		b.Run(function+"/size="+strings.NewReplacer("×", "x", " ", "").Replace(size), func(b *testing.B) {
			job := w.Build()
			for _, level := range testkit.Levels(b) {
				b.Run("isa="+level.String(), func(b *testing.B) {
					testkit.Use(b, level)
					testkit.Must(b, job.Call())
					b.SetBytes(int64(job.Bytes()))
					b.ReportAllocs()
					for b.Loop() {
						if err := job.Call(); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
