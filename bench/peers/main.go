// Peers races lanes against PyTorch, NumPy, ONNX Runtime, OpenCV and four Go libraries.
//
//	go run -C bench/peers . [-run regexp] [-broad | -layers | -models | -int8 | -photos | -heads | -sweep] [-quick] [-threads n] [-races n] [-isa level] [-v] [-json] [-docs folder]
//
// The method is in docs/performance.md.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lanes/lanes/bench/internal/progress"
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
)

type options struct {
	filter, isa, docs                                                               string
	quick, broad, layers, models, int8, photos, heads, others, sweep, json, verbose bool
	races, threads                                                                  int
}

func (o options) racesModels() bool { return o.models || o.int8 }

// chosen returns the flags of the races that were asked for. The main race has none.
func (o options) chosen() []string {
	races := map[string]bool{"broad": o.broad, "layers": o.layers, "models": o.models, "int8": o.int8, "photos": o.photos, "heads": o.heads, "sweep": o.sweep}
	maps.DeleteFunc(races, func(_ string, on bool) bool { return !on })
	return slices.Sorted(maps.Keys(races))
}

func main() {
	if name := os.Getenv(startVariable); name != "" {
		fmt.Fprintln(os.Stderr, "peers:", serveStart(name, os.Stdin, os.Stdout))
		os.Exit(1)
	}
	var o options
	flag.StringVar(&o.filter, "run", "", "race only the rows that match this `regexp`, in any case")
	flag.StringVar(&o.isa, "isa", "", "run lanes at this `level`, such as avx2; the peers keep their best")
	flag.StringVar(&o.docs, "docs", "", "write the results of a full race, or of -broad, -layers, -models, -int8, -photos or -heads, to this `folder`")
	flag.BoolVar(&o.quick, "quick", false, "take fewer and shorter turns, on one thread unless -threads says otherwise")
	flag.BoolVar(&o.broad, "broad", false, "race everyday calls of package tensor in many types and layouts, on one thread")
	flag.BoolVar(&o.layers, "layers", false, "race the matrix products and convolutions of package nn")
	flag.BoolVar(&o.models, "models", false, "race whole ONNX models against ONNX Runtime, on one thread and on two")
	flag.BoolVar(&o.int8, "int8", false, "race quantised ONNX models likewise, from both sides' quantisers")
	flag.BoolVar(&o.photos, "photos", false, "race the resamplings and warps of package vision against Pillow and OpenCV, on one thread")
	flag.BoolVar(&o.heads, "heads", false, "race what turns a model's outputs into results, losses and metrics, on one thread")
	flag.BoolVar(&o.others, "others", true, "with -models, race six other architectures after the ten models")
	flag.IntVar(&o.threads, "threads", 0, "race only with `n` threads on every side")
	flag.BoolVar(&o.sweep, "sweep", false, "race other sizes and key orders, and list those where a peer wins")
	flag.IntVar(&o.races, "races", 1, "race `n` times, and report for each row the race with its median ratio")
	flag.BoolVar(&o.json, "json", false, "print JSON instead of tables")
	flag.BoolVar(&o.verbose, "v", false, "print the time of every form of every peer")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "peers: unexpected argument %q: name rows with -run\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if err := errors.Join(useLevel(o.isa), o.checkDocs(dispatch.Active())); err != nil {
		return err
	}
	if races := o.chosen(); len(races) > 1 {
		return fmt.Errorf("-%s are different races: choose one", strings.Join(races, " and -"))
	}
	if o.races < 1 || o.threads < 0 {
		return fmt.Errorf("-races is %d and -threads is %d, want at least 1", o.races, o.threads)
	}
	rows, effort, threadCounts, cores := raceRows(), fullEffort, []int{1}, runtime.GOMAXPROCS(0)
	switch {
	case o.layers:
		rows = layerRows()
	case o.photos:
		rows, cores = photoRows(), 1
	case o.heads:
		rows, cores = headRows(), 1
	case o.models:
		rows, effort, cores = modelRows(o.others), modelEffort, min(cores, 2)
	case o.int8:
		rows, effort, cores = int8Rows(), modelEffort, min(cores, 2)
	}
	switch {
	case o.sweep:
		rows, effort = sweepRows(), sweepEffort
	case o.broad:
		rows, effort = broadRows(), quickEffort
	case o.quick:
		effort = quickEffort
	case cores > 1:
		threadCounts = append(threadCounts, cores)
	}
	if o.threads > 0 {
		threadCounts = []int{o.threads}
	}
	rows, err := workload.Filter(rows, o.filter)
	if err != nil {
		return err
	}

	r := report{
		Machine: dispatch.Describe(), Go: fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH),
		Versions: goVersions(),
	}
	if o.racesModels() || o.photos || o.heads {
		clear(r.Versions) // no Go library takes part
	}
	meter := progress.New(os.Stderr, len(rows)*len(threadCounts)*o.races)
	for _, threads := range threadCounts {
		if err = r.addRun(rows, o.races, &track{threads: threads, effort: effort}, meter); err != nil {
			break
		}
	}
	meter.Clear()
	if err != nil {
		return err
	}

	if o.json {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(r)
	} else {
		_, err = fmt.Print(r.text(o))
	}
	if o.docs != "" {
		err = errors.Join(err, r.publish(o, dispatch.Active()))
	}
	return err
}

// checkDocs finds before the race what would keep it from being published.
func (o options) checkDocs(level dispatch.Level) error {
	if o.docs == "" {
		return nil
	}
	if o.filter != "" || o.quick || o.sweep || o.threads > 0 || o.models && !o.others {
		return errors.New("-docs publishes a full race, so it cannot take -run, -quick, -sweep, -threads or -others=false")
	}
	_, _, err := readPage(o, level)
	return err
}

func useLevel(name string) error {
	if name == "" {
		return nil
	}
	for _, level := range dispatch.Available() {
		if level.String() == name {
			return dispatch.Use(level)
		}
	}
	return fmt.Errorf("-isa is %q, want one of %v", name, dispatch.Available())
}

func (r *report) addRun(workloads []workload.Workload, races int, t *track, meter *progress.Meter) (err error) {
	runtime.GOMAXPROCS(t.threads) // for the Go peers too
	if t.threads == 1 {
		release, bindErr := stayOnOneCore()
		if bindErr != nil {
			return bindErr
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	defer t.python.stop()
	if err := t.python.start(t.threads); err != nil {
		return err
	}
	maps.Copy(r.Versions, t.python.versions)
	raced := make([][]row, len(workloads))
	for range races {
		for i, w := range workloads {
			meter.Next(w.Name)
			row, err := t.race(w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.Name, err)
			}
			raced[i] = append(raced[i], row)
		}
	}
	result := results{Threads: t.threads}
	for _, rows := range raced {
		result.Rows = append(result.Rows, median(rows))
	}
	result.GeometricMean = geometricMean(result.raced())
	r.Runs = append(r.Runs, result)
	return nil
}
