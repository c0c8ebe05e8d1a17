package main

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
	"github.com/lanes/lanes/internal/test/testkit"
)

// TestMain lets the test program serve as a worker.
func TestMain(m *testing.M) {
	if os.Getenv(workloadVariable) != "" {
		flag.CommandLine = flag.NewFlagSet("race", flag.ExitOnError)
		main()
		return
	}
	m.Run()
}

func bothBackends(t *testing.T) []contender {
	self, err := os.Executable()
	testkit.Must(t, err)
	return []contender{{"lanes", self, "lanes:parallelism=1"}, {"stock", self, "go"}}
}

func TestRaceGivesEachContenderATime(t *testing.T) {
	times, err := race("train-mlp", bothBackends(t), options{rounds: 1, threads: 1})
	testkit.Must(t, err)
	if len(times) != 2 || times[0] <= 0 || times[1] <= 0 {
		t.Errorf("the times are %v", times)
	}
}

func TestMissingModelIsReported(t *testing.T) {
	t.Setenv("LANES_DATA", "")
	_, err := race("yolox-onnx", bothBackends(t), options{rounds: 1, threads: 1})
	if !errors.Is(err, workloads.ErrNoModel) || !strings.Contains(err.Error(), "set LANES_DATA") {
		t.Errorf("the error is %v", err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for words, o := range map[string]options{
		"-rounds is 0":        {races: 1, threads: 1},
		"missing closing )":   {filter: "(", rounds: 1, races: 1, threads: 1},
		"matches no workload": {filter: "gan", rounds: 1, races: 1, threads: 1},
	} {
		if err := run(o, t.Output()); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("the error is %v, want %q", err, words)
		}
	}
}

func TestTableTakesRatiosWithinEachRace(t *testing.T) {
	var table strings.Builder
	printHeader(&table, []contender{{name: "a"}, {name: "b"}})
	printRow(&table, "w", [][]float64{{1, 5}, {2, 3}, {4, 8}})
	if want := "| workload | a | b | b / a |\n|---|--:|--:|--:|\n| w | 2.00 | 5.00 | 2.00× |\n"; table.String() != want {
		t.Errorf("got\n%swant\n%s", &table, want)
	}
}
