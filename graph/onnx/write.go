package onnx

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lanes/lanes/graph"
)

// Write writes a graph as one ONNX file of at most 2 GiB, at the lowest opset from 21 on that has all it uses.
// The same graph gives the same bytes. Names are made unique, and those of inputs and outputs have precedence.
func Write(w io.Writer, g *graph.Graph) error {
	model, err := encode(g)
	if err == nil {
		err = write(w, model)
	}
	if err != nil {
		return fmt.Errorf("onnx.Write: %w", err)
	}
	return nil
}

// WriteFile is Write to a file, which is replaced whole or not at all.
func WriteFile(name string, g *graph.Graph) error {
	model, err := encode(g)
	if err == nil {
		err = replace(name, model)
	}
	if err != nil {
		return fmt.Errorf("onnx.WriteFile: %s: %w", name, err)
	}
	return nil
}

func write(w io.Writer, model *message) error {
	if w == nil {
		return refusal("the writer is nil")
	}
	buffered := bufio.NewWriter(w)
	if err := model.writeTo(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

func replace(name string, model *message) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, statErr := os.Stat(name)
	if statErr == nil && !old.Mode().IsRegular() {
		return refusal("it is not a regular file; use Write")
	}
	// os.CreateTemp would make it private, whatever the umask.
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(name), "."+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if statErr == nil {
		err = draft.Chmod(old.Mode())
	}
	if err := errors.Join(err, write(draft, model), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
