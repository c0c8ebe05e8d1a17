package main

import "testing"

func TestTheDeadlineIsNoFinding(t *testing.T) {
	const start = "fuzz: elapsed: 40s, execs: 579574 (10662/sec), new interesting: 108 (total: 109)\n--- FAIL: FuzzAPI (40.50s)\n"
	for rest, want := range map[string]bool{
		"    context deadline exceeded\nFAIL\n":                                                       true,
		"    context deadline exceeded\n    Failing input written to testdata/fuzz/FuzzAPI/1\nFAIL\n": false,
		"    fuzzing process hung or terminated unexpectedly: exit status 2\nFAIL\n":                  false,
	} {
		if got := onlyRanOutOfTime([]byte(start + rest)); got != want {
			t.Errorf("%q: got %t, want %t", rest, got, want)
		}
	}
	if runs, inputs := lastProgress([]byte(start)); runs != 579574 || inputs != 109 {
		t.Errorf("the progress is %d runs and %d inputs, want 579574 and 109", runs, inputs)
	}
}
