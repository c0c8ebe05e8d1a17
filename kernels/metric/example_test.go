package metric_test

import (
	"fmt"
	"log"

	"github.com/lanes/lanes/kernels/metric"
)

func ExampleCTR() {
	var ctr metric.CTR
	if err := ctr.Update([]float32{0.9, 0.2, 0.6}, []float32{1, 0, 0}); err != nil {
		log.Fatal(err)
	}
	sums := ctr.Sums()
	fmt.Printf("MAE %.3f, RMSE %.3f, predicted CTR %.3f\n", sums.MAE(), sums.RMSE(), sums.PredictedCTR())
	// Output: MAE 0.300, RMSE 0.370, predicted CTR 0.567
}

func ExampleCTR_Merge() {
	var worker, total metric.CTR
	if err := worker.Update([]float32{0.5, 0.25}, []float32{1, 0}); err != nil {
		log.Fatal(err)
	}
	message, _ := worker.Reset().MarshalBinary()

	// On another machine:
	var received metric.CTRSums
	if err := received.UnmarshalBinary(message); err != nil {
		log.Fatal(err)
	}
	if err := total.Merge(received); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total.Sums().Instances, total.Sums().MAE())
	// Output: 2 0.375
}
