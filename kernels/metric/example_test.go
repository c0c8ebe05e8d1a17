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

func ExampleAUC() {
	var auc metric.AUC
	if err := auc.Update([]float32{0.1, 0.4, 0.4, 0.8}, []float32{0, 0, 1, 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(auc.Counts().Value())
	// Output: 0.875
}

func ExampleNewAUC() {
	// Four scores do not fit two bins, so the value is no longer exact.
	auc, err := metric.NewAUC(2)
	if err != nil {
		log.Fatal(err)
	}
	if err := auc.Update([]float32{1, 1.1, 1.2, 3}, []float32{0, 0, 1, 1}); err != nil {
		log.Fatal(err)
	}
	counts := auc.Counts()
	fmt.Println(counts.Value(), "±", counts.ErrorBound())
	// Output: 0.75 ± 0.25
}

func ExampleNewConfusion() {
	confusion, err := metric.NewConfusion[int64](3, 255)
	if err != nil {
		log.Fatal(err)
	}
	predictions, labels := []int64{0, 1, 1, 1, 2}, []int64{0, 0, 1, 1, 255}
	if err := confusion.Update(predictions, labels); err != nil {
		log.Fatal(err)
	}
	counts := confusion.Counts()
	fmt.Println(counts.Matrix())
	fmt.Printf("IoU %.2f, mean %.2f, accuracy %.2f\n", counts.IoU(), counts.MeanIoU(), counts.Accuracy())
	// Output:
	// [[1 1 0] [0 2 0] [0 0 0]]
	// IoU [0.50 0.67 NaN], mean 0.58, accuracy 0.75
}
