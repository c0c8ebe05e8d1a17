package main

import (
	"io"
	"slices"
	"testing"
)

func TestTrainingFindsTheObjects(t *testing.T) {
	losses, score, err := run(io.Discard, defaultSteps, 1)
	if err != nil {
		t.Fatal(err)
	}
	if first, last := losses[0], slices.Max(losses[len(losses)-20:]); !(last < first/3) {
		t.Errorf("the loss went from %v to as much as %v, want it below a third", first, last)
	}
	if score.found < score.objects*95/100 || score.found < score.detections*95/100 {
		t.Errorf("the score is %+v, want 95%% of the objects found and 95%% of the detections right", score)
	}
}

func TestAnUntrainedDetectorFindsNothing(t *testing.T) {
	_, score, err := run(io.Discard, 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	if score.objects < testScenes || score.found != 0 {
		t.Errorf("the score is %+v, want objects in every scene and none found", score)
	}
}
