package pose_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/pose"
	"github.com/lanes/lanes/kernels/tensor"
)

func Example() {
	heatmaps := tensor.Of([]float32{ // one person, one joint
		0, 0, 0, 0,
		0, 0, 0, 0,
		0, 0, .6, 0,
		0, .2, .9, .5,
		0, 0, .1, 0,
		0, 0, 0, 0,
	}, 1, 1, 6, 4)
	point, score := make([]float32, 2), make([]float32, 1)
	points, scores := tensor.Of(point, 1, 1, 2), tensor.Of(score, 1, 1)
	show := func(what string, err error) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(what, point, score)
	}

	show("cell", pose.Peaks(points, scores, heatmaps))
	show("refined", pose.RefinedPeaks(points, scores, heatmaps))
	show("in a box", pose.PeaksInBoxes(points, scores, heatmaps, tensor.Of([]float32{10, 20, 50, 140}, 1, 4)))
	center, size := tensor.Of([]float32{100, 200}, 1, 2), tensor.Of([]float32{40, 60}, 1, 2)
	show("in a crop", pose.PeaksInCrops(points, scores, heatmaps, center, size))
	// Output:
	// cell [2 3] [0.9]
	// refined [2.25 2.75] [0.9]
	// in a box [30 80] [0.9]
	// in a crop [102.5 197.5] [0.9]
}

func ExamplePeaksInWarpedCrops() {
	heatmap := make([]float32, 64*48)
	heatmap[60*48+24] = 1
	point, center, size := make([]float32, 2), tensor.Of([]float32{100, 200}, 1, 2), tensor.Of([]float32{60, 240}, 1, 2)
	if err := pose.PeaksInWarpedCrops(tensor.Of(point, 1, 1, 2), tensor.View[float32]{}, tensor.Of(heatmap, 1, 1, 64, 48), center, size); err != nil {
		log.Fatal(err)
	}
	fmt.Println(point)
	// Output: [100 305]
}

func ExampleUnwarp() {
	corners := tensor.Of([]float32{0, 0, 48, 64}, 1, 2, 2)
	if err := pose.Unwarp(corners, corners, tensor.Of([]float32{100, 200}, 1, 2), tensor.Of([]float32{60, 240}, 1, 2), 64, 48); err != nil {
		log.Fatal(err)
	}
	fmt.Println(corners.Data())
	// Output: [70 80 130 320]
}
