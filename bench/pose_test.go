package main

import (
	"testing"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/pose"
	"github.com/lanes/lanes/kernels/tensor"
)

// BenchmarkPose decodes heatmaps of 32×17×64×48 on one worker.
func BenchmarkPose(b *testing.B) {
	const people, joints, height, width = 32, 17, 64, 48
	dispatch.SetWorkers(1)
	defer dispatch.SetWorkers(0)
	r := testkit.Rand(1)
	cells := testkit.Normal[float32](r, people*joints*height*width)
	heatmaps, boxes := tensor.Of(cells, people, joints, height, width), tensor.Of(testkit.Normal[float32](r, 4*people), people, 4)
	points, scores := tensor.Of(make([]float32, people*joints*2), people, joints, 2), tensor.Of(make([]float32, people*joints), people, joints)
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"Peaks", func() error { return pose.Peaks(points, scores, heatmaps) }},
		{"PeaksInBoxes", func() error { return pose.PeaksInBoxes(points, scores, heatmaps, boxes) }},
		{"PeaksInCrops", func() error {
			return pose.PeaksInCrops(points, scores, heatmaps, boxes.Slice(1, 0, 2), boxes.Slice(1, 2, 4))
		}},
	} {
		for _, level := range testkit.Levels(b) {
			b.Run(c.name+"/isa="+level.String(), func(b *testing.B) {
				testkit.Use(b, level)
				b.SetBytes(int64(4 * len(cells)))
				for b.Loop() {
					testkit.Must(b, c.call())
				}
			})
		}
	}
}
