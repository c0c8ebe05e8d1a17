// Command campaign runs every fuzz target of the module for a share of the given
// time, or replays the corpus that earlier campaigns collected. From the root:
//
//	go run ./fuzz/campaign -time 30m
//	go run ./fuzz/campaign -replay neon
//
// The input of a finding is saved in its package's testdata, where go test runs it.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

func main() {
	total := flag.Duration("time", time.Minute, "how long to fuzz, in all")
	pattern := flag.String("run", "", "only targets whose folder/name matches this regular expression")
	replayOn := flag.String("replay", "", "instead of fuzzing, replay the corpus on avx2, avx512 or neon, emulated if need be")
	corpus := flag.String("corpus", defaultCorpus(), "the folder that keeps the corpus")
	flag.Parse()
	if err := run(*total, *pattern, *replayOn, *corpus); err != nil {
		fmt.Fprintln(os.Stderr, "campaign:", err)
		os.Exit(1)
	}
}

func defaultCorpus() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "lanes", "corpus")
}

func run(total time.Duration, pattern, replayOn, corpus string) error {
	packages, err := findTargets(pattern)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "campaign")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if corpus, err = filepath.Abs(corpus); err != nil {
		return err
	}
	if replayOn != "" {
		return replay(packages, replayOn, corpus, work)
	}
	return fuzz(packages, total, corpus, work)
}

var progressLine = regexp.MustCompile(`execs: (\d+) .*total: (\d+)\)`)

func fuzz(packages []fuzzed, total time.Duration, corpus, work string) error {
	targets, done, executions, inputs := 0, 0, 0, 0
	for _, p := range packages {
		targets += len(p.targets)
	}
	share, binary := max(total/time.Duration(targets), time.Second), filepath.Join(work, "fuzz.test")
	var findings []error
	for _, p := range packages {
		fmt.Printf("building %s\n", p.dir)
		if _, err := output(exec.Command("go", "test", "-c", "-fuzz=.", "-o", binary, "./"+p.dir)); err != nil {
			return err
		}
		for _, target := range p.targets {
			done++
			fmt.Printf("[%2d/%d] %-40s", done, targets, p.dir+"/"+target)
			cmd := exec.Command(binary, "-test.run=^$", "-test.fuzz=^"+target+"$", "-test.fuzztime="+share.String(),
				"-test.fuzzminimizetime=100x", "-test.fuzzcachedir="+filepath.Join(corpus, p.dir))
			cmd.Dir = p.dir
			log, err := output(cmd)
			ran, kept := lastProgress(log)
			executions, inputs = executions+ran, inputs+kept
			fmt.Printf("%10d runs %5d inputs", ran, kept)
			if err != nil && !onlyRanOutOfTime(log) {
				findings = append(findings, err)
				fmt.Print("  FAILED")
			}
			fmt.Println()
		}
	}
	fmt.Printf("%d targets, %v each: %d runs, %d inputs in the corpus, %d findings\n",
		targets, share.Round(100*time.Millisecond), executions, inputs, len(findings))
	return errors.Join(findings...)
}

var deadlineAlone = regexp.MustCompile(`(?m)^--- FAIL: \w+ \(.*\)\n +context deadline exceeded\nFAIL$`)

// onlyRanOutOfTime recognises a race in Go's fuzzer, which now and then reports
// the end of -fuzztime as a failure. A real one would replace that message.
func onlyRanOutOfTime(log []byte) bool { return deadlineAlone.Match(log) }

func lastProgress(log []byte) (executions, inputs int) {
	for _, match := range progressLine.FindAllSubmatch(log, -1) {
		executions, _ = strconv.Atoi(string(match[1])) // the pattern allows only digits
		inputs, _ = strconv.Atoi(string(match[2]))
	}
	return executions, inputs
}

// output runs a command. Its error includes what the command printed.
func output(cmd *exec.Cmd) ([]byte, error) {
	log, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w\n%s", cmd, err, bytes.TrimSpace(log))
	}
	return log, err
}
