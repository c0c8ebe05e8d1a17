package main

import (
	"bufio"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lanes/lanes/bench/internal/workload"
)

//go:embed python/*.py
var scripts embed.FS

// request and reply are the messages of python/worker.py.
type request struct {
	Do       string           `json:"do"` // load, run or time
	Operator string           `json:"operator,omitempty"`
	Options  workload.Options `json:"options,omitempty"`
	Lists    workload.Lists   `json:"lists,omitempty"`
	File     string           `json:"file,omitempty"`
	Arrays   []workload.Array `json:"arrays,omitempty"`
	Form     int              `json:"form"`
	Calls    int              `json:"calls"`
}

type reply struct {
	Error    string            `json:"error"`
	Versions map[string]string `json:"versions"`
	Forms    []identity        `json:"forms"`
	Arrays   []workload.Array  `json:"arrays"`
	Took     time.Duration     `json:"ns"`
}

var elementSizes = map[string]int{"bool": 1, "uint8": 1, "int32": 4, "float32": 4, "int64": 8, "float64": 8}

// worker is a process that answers requests. It times its own calls, so the pipes cost it nothing.
type worker struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// pythonPeers has a worker for each environment.
type pythonPeers struct {
	folder   string // of the scripts
	workers  []*worker
	versions map[string]string
}

// start must be followed by stop, even if it fails.
func (p *pythonPeers) start(threads int) (err error) {
	if p.folder, err = os.MkdirTemp("", "lanes-peers"); err != nil {
		return err
	}
	if err := os.CopyFS(p.folder, scripts); err != nil {
		return err
	}
	p.versions = map[string]string{}
	for _, e := range environments {
		process, err := p.command(e, threads, e.modules...)
		if err != nil {
			return err
		}
		w, err := startWorker(process)
		if err != nil {
			return err
		}
		p.workers = append(p.workers, w)
		greeting, err := w.receive()
		if err != nil {
			return err
		}
		maps.Copy(p.versions, greeting.Versions)
	}
	return nil
}

func (p *pythonPeers) stop() {
	for _, w := range p.workers {
		w.stop()
	}
	os.RemoveAll(p.folder)
}

// contenders hands the job to the workers. Their contenders of the job before are void.
func (p *pythonPeers) contenders(job workload.Job) (all []*contender, err error) {
	for _, w := range p.workers {
		loaded, err := w.ask(request{Do: "load", Operator: job.Operator, Options: job.Options, Lists: job.Lists, File: job.File, Arrays: job.Inputs})
		if err != nil {
			return nil, err
		}
		for form, id := range loaded.Forms {
			all = append(all, &contender{
				identity: id, side: pythonPeer,
				run: func() ([]workload.Array, error) {
					r, err := w.ask(request{Do: "run", Form: form})
					return r.Arrays, err
				},
				timer: func(calls int) (time.Duration, error) {
					r, err := w.ask(request{Do: "time", Form: form, Calls: calls})
					return r.Took, err
				},
				settle: func() error {
					_, err := w.ask(request{Do: "settle"})
					return err
				},
			})
		}
	}
	return all, nil
}

// command returns a worker's process, which has not started.
func (p *pythonPeers) command(e environment, threads int, modules ...string) (*exec.Cmd, error) {
	python, err := e.python()
	if err != nil {
		return nil, err
	}
	process := exec.Command(python, append([]string{"-s", filepath.Join(p.folder, "python", "worker.py")}, modules...)...)
	process.Env = peerVariables(os.Environ(), threads)
	return process, nil
}

func startWorker(process *exec.Cmd) (*worker, error) {
	process.Stderr = os.Stderr
	requests, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{process, requests, bufio.NewReader(replies)}, process.Start()
}

func (w *worker) stop() {
	// Its work is done or has failed already, and a clean exit takes a second.
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
}

func (w *worker) ask(r request) (reply, error) {
	err := json.NewEncoder(w.requests).Encode(r)
	for i := 0; i < len(r.Arrays) && err == nil; i++ {
		_, err = w.requests.Write(r.Arrays[i].Data)
	}
	if err != nil {
		return reply{}, w.lost(err)
	}
	return w.receive()
}

func (w *worker) receive() (r reply, err error) {
	line, err := w.replies.ReadBytes('\n')
	if err != nil {
		return r, w.lost(err)
	}
	if err := json.Unmarshal(line, &r); err != nil {
		return r, w.lost(err)
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	for i, array := range r.Arrays {
		size, known := elementSizes[array.Type]
		if !known {
			return r, w.lost(fmt.Errorf("it sent an array of %s", array.Type))
		}
		r.Arrays[i].Data = make([]byte, size*workload.Count(array.Shape))
		if _, err := io.ReadFull(w.replies, r.Arrays[i].Data); err != nil {
			return r, w.lost(err)
		}
	}
	return r, nil
}

func (w *worker) lost(cause error) error {
	return fmt.Errorf("%s stopped answering (if that environment is damaged, delete it): %w", w.process.Path, cause)
}
