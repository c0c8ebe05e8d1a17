// Race times GoMLX programs on lanes, on GoMLX's stock back end, and on that back end built with GOEXPERIMENT=simd.
//
//	go run -C frameworks/gomlx/examples ./race [-run regexp] [-rounds n] [-races n] [-threads n] [-plain=false] [-variables]
//
// Each contender is a process of its own. Once their first results agree, they warm up and then take turns.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/lanes/lanes/frameworks/gomlx/examples/internal/workloads"
)

type options struct {
	filter                 string
	rounds, races, threads int
	plain, variables       bool
}

func main() {
	var o options
	flag.StringVar(&o.filter, "run", "", "race only the workloads that match this `regexp`")
	flag.IntVar(&o.rounds, "rounds", 11, "give each contender `n` turns in a race")
	flag.IntVar(&o.races, "races", 1, "race `n` times, in new processes, and report the medians")
	flag.IntVar(&o.threads, "threads", 1, "give each contender `n` threads")
	flag.BoolVar(&o.plain, "plain", true, "race the plain build of the stock back end too, which takes longest")
	flag.BoolVar(&o.variables, "variables", false, "in inference, leave the weights as variables instead of constants")
	flag.Parse()

	var err error
	if name := os.Getenv(workloadVariable); name != "" {
		err = serve(name, workloads.Options{Variables: o.variables}, os.Stdin, os.Stdout)
	} else if flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: name workloads with -run", flag.Arg(0))
	} else {
		err = run(o, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "race:", err)
		os.Exit(1)
	}
}

func run(o options, out io.Writer) error {
	if min(o.rounds, o.races, o.threads) < 1 {
		return fmt.Errorf("-rounds is %d, -races is %d and -threads is %d, want at least 1", o.rounds, o.races, o.threads)
	}
	filter, err := regexp.Compile(o.filter)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(workloads.All), func(w workloads.Workload) bool { return !filter.MatchString(w.Name) })
	if len(chosen) == 0 {
		return fmt.Errorf("-run %q matches no workload", o.filter)
	}
	folder, err := os.MkdirTemp("", "race")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	field, err := contenders(o, folder)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%s, %s, GOMAXPROCS=%d. Milliseconds for a step.\n\n", cpuid.CPU.BrandName, runtime.Version(), o.threads)
	printHeader(out, field)
	var failures []error
	for _, w := range chosen {
		switch races, err := raceRepeatedly(w.Name, field, o); {
		case errors.Is(err, workloads.ErrNoModel):
			fmt.Fprintf(os.Stderr, "race: skipping %s: %v\n", w.Name, err)
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", w.Name, err))
		default:
			printRow(out, w.Name, races)
		}
	}
	return errors.Join(failures...)
}

// contenders returns lanes and then its peers, after building this program again in folder with GOEXPERIMENT=simd.
func contenders(o options, folder string) ([]contender, error) {
	if strings.Contains(runtime.Version(), "simd") {
		return nil, errors.New("this must be the plain build: unset GOEXPERIMENT")
	}
	plain, err := os.Executable()
	if err != nil {
		return nil, err
	}
	simd := filepath.Join(folder, filepath.Base(plain))
	build := exec.Command("go", "build", "-o", simd, "github.com/lanes/lanes/frameworks/gomlx/examples/race")
	build.Env, build.Stderr = append(os.Environ(), "GOEXPERIMENT=simd"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building with GOEXPERIMENT=simd: %w", err)
	}
	field := []contender{{"lanes", plain, fmt.Sprint("lanes:parallelism=", o.threads)}, {"stock simd", simd, "go"}}
	if o.plain {
		field = append(field, contender{"stock plain", plain, "go"})
	}
	return field, nil
}
