package main

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/test/testkit"
)

// steady returns a contender that claims to take so long, and notes its calls in log.
func steady(s side, name string, each time.Duration, log *[]string) *contender {
	return &contender{identity: identity{name, "form"}, side: s, timer: func(calls int) (time.Duration, error) {
		*log = append(*log, name)
		return time.Duration(calls) * each, nil
	}}
}

func TestRoundsAlternateAndDropTheHopeless(t *testing.T) {
	var log []string
	field := []*contender{
		steady(ours, "a", 100, &log), steady(pythonPeer, "b", 300, &log), steady(pythonPeer, "c", 9000, &log),
		steady(goPeer, "d", 200, &log), steady(limit, "e", 50, &log),
	}
	testkit.Must(t, (&track{threads: 1, effort: effort{100, 3, time.Hour}}).alternate(field))
	// After the first round, an untimed call comes before each timed one.
	if got, want := strings.Join(log, ""), "abcde"+"aabbccddee"+"aabbddee"; got != want {
		t.Errorf("the turns are %s, want %s", got, want)
	}
	var r row
	testkit.Must(t, r.score(field))
	if r.Ratio != 2 || r.ShareOfLimit != 0.5 || r.fastestPeer().Library != "d" {
		t.Errorf("the row is %+v, want 2× of d, at half the limit", r)
	}
	if err := new(row).score(field[:1]); err == nil {
		t.Error("a row without a peer got a score")
	}
}

func TestPeersMayBreakTiesTheirOwnWay(t *testing.T) {
	job := workload.ArgSort(floats32{Data: []float32{2, 1, 2}, Shape: []int{3}})
	want := []workload.Array{workload.Of([]float32{1, 2, 2})}
	for order, valid := range map[[3]int32]bool{
		{1, 0, 2}: true, {1, 2, 0}: true, {1, 0, 0}: false, {0, 1, 2}: false, {1, 0, 3}: false, {-1, 0, 2}: false,
	} {
		peer := filling("peer", "form", 3, func(dst []int32) { copy(dst, order[:]) })
		if err := verify(peer, job, want); (err == nil) != valid {
			t.Errorf("the verdict on %v is %v, want it valid: %v", order, err, valid)
		}
	}
}

// The Python peers are checked in every race, but too large to install for a test.
func TestGoFormsAgreeWithLanes(t *testing.T) {
	for _, w := range append(raceRows(), layerRows()...) {
		if w.Skip != "" || strings.HasSuffix(w.Name, "Mi") {
			continue
		}
		t.Run(w.Name, func(t *testing.T) {
			job := w.Build()
			testkit.Must(t, job.Call())
			want, err := essence(job, job.Results())
			testkit.Must(t, err)
			for _, c := range slices.Concat(goContenders(job), overWorkers(job), otherForms(job, 2)) {
				if err := verify(c, job, want); err != nil {
					t.Errorf("%v: %v", c.identity, err)
				}
			}
		})
	}
}

func TestEveryBroadAndHeadRowRuns(t *testing.T) {
	for _, w := range append(broadRows(), headRows()...) {
		if err := w.Build().Call(); err != nil {
			t.Errorf("%s: %v", w.Name, err)
		}
	}
}

func TestTheMedianRaceCounts(t *testing.T) {
	if got := median([]row{{Ratio: 3}, {Ratio: 1}, {Ratio: 9}, {Ratio: 2}}); got.Ratio != 2 {
		t.Errorf("the median of 3, 1, 9 and 2 is %v, want the lower of the middle two", got.Ratio)
	}
}

func TestYOLORowNeedsItsData(t *testing.T) {
	for folder, reason := range map[string]string{"": "LANES_DATA", t.TempDir(): "head.npy"} {
		t.Setenv("LANES_DATA", folder)
		r, err := new(track).race(yoloRow(2))
		if err != nil || !strings.Contains(r.Skipped, reason) {
			t.Errorf("the row is %+v with the error %v, want it skipped for lack of %s", r, err, reason)
		}
	}
}

func TestPeersInheritNoOpenBLASOverride(t *testing.T) {
	variables := peerVariables([]string{"OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512", "LANG=C"}, 3)
	if variables[0] != "LANG=C" || !slices.Contains(variables, "OMP_NUM_THREADS=3") {
		t.Errorf("the variables are %v", variables)
	}
}

func TestPublishReplacesOnlyTheResults(t *testing.T) {
	raced := func(name string, ratio float64) row {
		return row{Name: name, Target: 1, Ratio: ratio, Timings: []timing{
			{identity{"lanes", "form"}, ours, 1000}, {identity{"NumPy", "form"}, pythonPeer, 1000 * ratio},
		}}
	}
	run := results{Threads: 1, Rows: []row{raced("won", 8), raced("lost", 0.5), {Name: "absent", Skipped: "no data"}}}
	if run.GeometricMean = geometricMean(run.raced()); math.Abs(run.GeometricMean-2) > 1e-12 {
		t.Errorf("the geometric mean of 8 and 0.5 is %v", run.GeometricMean)
	}
	if got, want := run.defeats(), "A peer wins at 1 of 2 shapes.\n- lost: 0.50× against NumPy (form)\n"; got != want {
		t.Errorf("the defeats are %q, want %q", got, want)
	}

	const beginMarker, endMarker = "<!-- begin neon -->\n", "<!-- end neon -->"
	r, folder := report{Runs: []results{run}}, t.TempDir()
	path := filepath.Join(folder, pageName)
	testkit.Must(t, os.WriteFile(path, []byte("no markers"), 0o644))
	if r.publish(options{docs: folder}, dispatch.NEON) == nil {
		t.Error("a page without markers was accepted")
	}
	testkit.Must(t, os.WriteFile(path, []byte("head\n"+beginMarker+"stale\n"+endMarker+"\ntail\n"), 0o644))
	testkit.Must(t, r.publish(options{docs: folder}, dispatch.NEON))
	content, err := os.ReadFile(path)
	testkit.Must(t, err)
	page := string(content)
	for _, want := range []string{"head\n" + beginMarker, "8.00×", "missed 1×", "**2.00×**", "absent: no data", endMarker + "\ntail\n"} {
		if !strings.Contains(page, want) || strings.Contains(page, "stale") {
			t.Fatalf("the page lacks %q, or has old results:\n%s", want, page)
		}
	}

	var chart struct {
		Labels []string `xml:"g>text"`
	}
	content, err = os.ReadFile(filepath.Join(folder, "performance-neon.svg"))
	testkit.Must(t, err)
	testkit.Must(t, xml.Unmarshal(content, &chart))
	if !slices.Contains(chart.Labels, "0.50× NumPy") {
		t.Errorf("the chart leaves out the row that a peer wins: %q", chart.Labels)
	}
}

func TestThePageHasItsMarkers(t *testing.T) {
	for _, level := range []dispatch.Level{dispatch.AVX2, dispatch.AVX512} {
		testkit.Must(t, options{docs: "../../docs"}.checkDocs(level))
	}
	testkit.Must(t, options{docs: "../../docs", broad: true}.checkDocs(dispatch.AVX512))
	testkit.Must(t, options{docs: "../../docs", layers: true}.checkDocs(dispatch.AVX2))
	testkit.Must(t, options{docs: "../../docs", models: true, others: true}.checkDocs(dispatch.AVX2))
	if (options{docs: "../../docs", quick: true}).checkDocs(dispatch.AVX2) == nil {
		t.Error("a quick race may be published")
	}
}
