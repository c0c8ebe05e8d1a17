package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lanes/lanes/bench/internal/stopwatch"
	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/dispatch"
)

// start is what a fresh process spends from a model's file to its first result.
type start struct {
	Took time.Duration `json:"ns"`
	// PeakBytes is how much its peak resident set grows, or 0 where the system does not say.
	PeakBytes int64 `json:"peak_bytes"`
}

// startVariable names a row, and makes this program a worker that times that model's start.
const startVariable = "LANES_PEERS_START"

func startOfLanes(name string, threads int) (start, error) {
	self, err := os.Executable()
	if err != nil {
		return start{}, err
	}
	process := exec.Command(self)
	process.Env = append(os.Environ(), startVariable+"="+name, fmt.Sprint("GOMAXPROCS=", threads), "LANES_ISA="+dispatch.Active().String())
	return measureStart(process, request{Do: "load"})
}

func (p *pythonPeers) startOfPeer(job workload.Job, threads int) (start, error) {
	process, err := p.command(environments[0], threads, "models")
	if err != nil {
		return start{}, err
	}
	// A heap that never shrinks helps the peer's time, but would count against its memory.
	process.Env = slices.DeleteFunc(process.Env, func(variable string) bool { return strings.HasPrefix(variable, "MALLOC_") })
	return measureStart(process, request{Do: "load", Operator: "first_result", File: job.File, Arrays: job.Inputs})
}

// measureStart takes as the baseline a worker that has its libraries and its inputs.
func measureStart(process *exec.Cmd, prepare request) (start, error) {
	w, err := startWorker(process)
	if err != nil {
		return start{}, err
	}
	defer w.stop()
	if _, err := w.receive(); err != nil {
		return start{}, err
	}
	if _, err := w.ask(prepare); err != nil {
		return start{}, err
	}
	before, errBefore := peakResident(process.Process.Pid)
	timed, err := w.ask(request{Do: "time", Calls: 1})
	after, errAfter := peakResident(process.Process.Pid)
	return start{timed.Took, after - before}, errors.Join(errBefore, err, errAfter)
}

// peakResident returns the most bytes that a process has had in memory, or 0 if the system does not say.
func peakResident(pid int) (int64, error) {
	if runtime.GOOS != "linux" {
		return 0, nil
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, field, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		return 0, err
	}
	var kibibytes int64
	_, err = fmt.Sscan(field, &kibibytes)
	return kibibytes << 10, err
}

// serveStart is our side of measureStart.
func serveStart(name string, requests io.Reader, replies io.Writer) error {
	rows := append(modelRows(true), int8Rows()...)
	at := slices.IndexFunc(rows, func(w workload.Workload) bool { return w.Name == name && w.Skip == "" })
	if at < 0 {
		return fmt.Errorf("%s is %q, want the name of a model", startVariable, name)
	}
	timer, encoder := stopwatch.Loop(rows[at].Build().Call), json.NewEncoder(replies)
	for decoder, answer := json.NewDecoder(requests), (reply{}); ; {
		var r request
		err := errors.Join(encoder.Encode(answer), decoder.Decode(&r))
		if err == nil {
			answer.Took, err = timer(r.Calls)
		}
		if err != nil {
			return err
		}
	}
}
