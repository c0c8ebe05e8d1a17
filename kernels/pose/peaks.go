package pose

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
	"github.com/lanes/lanes/kernels/tensor"
)

// Peaks finds the first largest cell of each of heatmaps (B,J,H,W). It writes
// its column and row to points (B,J,2), and its value to scores, which is (B,J),
// (B,J,1) or absent. A NaN counts as largest. Unless the score is above 0, the
// point is (0, 0).
func Peaks(points, scores, heatmaps tensor.View[float32]) error {
	if err := checkPeaks("pose.Peaks", points, scores, heatmaps); err != nil {
		return err
	}
	findPeaks(dispatch.Active(), points, scores, heatmaps, wholeCells, func([]float32) {})
	return nil
}

// RefinedPeaks is [Peaks], with each point moved a quarter of a cell towards the
// larger of its two neighbours on each axis. As in GluonCV, a point stays where
// it is unless 1 < x < W−1 and 1 < y < H−1.
func RefinedPeaks(points, scores, heatmaps tensor.View[float32]) error {
	if err := checkPeaks("pose.RefinedPeaks", points, scores, heatmaps); err != nil {
		return err
	}
	findPeaks(dispatch.Active(), points, scores, heatmaps, quarterCells, func([]float32) {})
	return nil
}

func checkPeaks(fn string, points, scores, heatmaps tensor.View[float32]) error {
	people, joints := heatmaps.Size(0), heatmaps.Size(1)
	if err := check.First(
		operand.Input(fn, "heatmaps", heatmaps, operand.Any, operand.Any, operand.Any, operand.Any),
		operand.Output(fn, "points", points, people, joints, 2),
		checkScores(fn, scores, people, joints),
		operand.Apart(fn, "points", points, "scores", scores),
		checkApart(fn, points, scores, "heatmaps", heatmaps),
	); err != nil {
		return err
	}
	if heatmaps.Len() == 0 && points.Len() > 0 {
		return check.Errorf(check.ErrShape, fn, "heatmaps are %d by %d, want at least one cell", heatmaps.Size(2), heatmaps.Size(3))
	}
	return nil
}

func checkScores(fn string, scores tensor.View[float32], people, joints int) error {
	switch {
	case scores.IsAbsent():
		return nil
	case scores.Rank() == 3:
		return operand.Output(fn, "scores", scores, people, joints, 1)
	}
	return operand.Output(fn, "scores", scores, people, joints)
}

func checkApart(fn string, points, scores tensor.View[float32], name string, input tensor.View[float32]) error {
	return check.First(operand.Apart(fn, "points", points, name, input), operand.Apart(fn, "scores", scores, name, input))
}

// precision says whether peaks are refined.
type precision int

const (
	wholeCells precision = iota
	quarterCells
)

// findPeaks takes checked views. It lets move change the points before they are committed.
func findPeaks(level dispatch.Level, points, scores, heatmaps tensor.View[float32], p precision, move func(points []float32)) {
	if points.Len() == 0 {
		return
	}
	outPoints, outScores := operand.Write(points), operand.Write(scores)
	search := peakSearch{
		level: level, points: outPoints.Data, scores: outScores.Data,
		height: heatmaps.Size(2), width: heatmaps.Size(3), precision: p,
	}
	if work := parallel.Cheap.Of(heatmaps.Len()); heatmaps.IsContiguous() {
		in := operand.Read(level, heatmaps)
		parallel.For(packedSearch{search, in.Data}, points.Len()/2, work)
		in.Release()
	} else {
		parallel.For(stridedSearch{search, heatmaps}, heatmaps.Size(0), work)
	}
	move(outPoints.Data)
	outPoints.Commit(level)
	outScores.Commit(level)
}
