// Package onnx reads and writes graphs as ONNX files. It reads opsets 7 to 27 and upgrades them to the newest,
// which a [graph.Graph] speaks. docs/onnx.md says what is read, and within which limits.
//
// An error about a model wraps one of those of package kernels. One from the file system or a stream wraps that.
package onnx

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/lanes/lanes/graph"
)

// ReadFile reads a model. Its external data, if it has any, must be within the folder of the file.
// A model with unsupported operators or types is refused with all their names.
func ReadFile(name string) (g *graph.Graph, err error) {
	err = withFile(name, func(d *decoder) (err error) {
		g, err = read(d, &folder{path: filepath.Dir(name)})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("onnx.ReadFile: %w", err)
	}
	return g, nil
}

// Read is ReadFile for a model without external data. It holds all of the stream in memory while it works.
func Read(r io.Reader) (g *graph.Graph, err error) {
	d, err := decodeStream(r)
	if err == nil {
		g, err = read(d, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("onnx.Read: %w", err)
	}
	return g, nil
}

// Summary is what a model says of itself.
type Summary struct {
	Producer string // the program that wrote it, and its version
	Opset    int    // of the default domain
	// Inputs and Outputs have names, and are Declared unless their type is missing or unsupported.
	Inputs, Outputs []*graph.Value
	// Operators counts the nodes, in branches and functions too, by the names in the file, such as "Conv" or "com.microsoft.Attention".
	Operators map[string]int
	// Unsupported has the operators that ReadFile refuses, in order, and then entries such as "type string" and "opset 6".
	Unsupported []string
	Parameters  int64 // the elements of all constant tensors
	Metadata    map[string]string
	DataFiles   []string // the locations of external data, from the model's folder

	_ [0]func()
}

// Describe sums up a model, even one that is not supported. It loads no weights and checks no node.
// The texts are as the file has them, so quote them before they reach a terminal.
func Describe(name string) (summary Summary, err error) {
	err = withFile(name, func(d *decoder) error {
		m, s, err := inspect(d)
		if err != nil {
			return err
		}
		summary = Summary{
			Producer: m.producer, Opset: int(max(0, min(m.opset, math.MaxInt32))),
			Inputs: declarations(m.graph.freeInputs()), Outputs: declarations(m.graph.outputs),
			Operators: s.operators, Unsupported: s.unsupported(), Parameters: d.elements, Metadata: m.metadata,
			DataFiles: slices.Compact(slices.Sorted(slices.Values(d.locations))),
		}
		return nil
	})
	if err != nil {
		return Summary{}, fmt.Errorf("onnx.Describe: %w", err)
	}
	return summary, nil
}

func declarations(list []valueProto) (values []*graph.Value) {
	for _, v := range list {
		values = append(values, &graph.Value{Name: v.name, Declared: v.declared})
	}
	return values
}

func inspect(d *decoder) (*modelProto, *survey, error) {
	m, err := d.model()
	if err != nil {
		return nil, nil, err
	}
	s, err := newSurvey(m, d.size)
	return m, s, err
}

func read(d *decoder, data *folder) (*graph.Graph, error) {
	defer data.close()
	m, s, err := inspect(d)
	if err == nil {
		err = s.verdict()
	}
	if err != nil {
		return nil, err
	}
	return build(m, &weights{decoder: d, folder: data})
}

// withFile calls use while a file is open, and adds its name to an error.
func withFile(name string, use func(*decoder) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	d, err := decodeFile(file)
	if err == nil {
		err = use(d)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var errTooLarge = refusal("the model has more than %d bytes, the limit of ONNX; larger weights belong in external data", maxFileSize)

func decodeFile(file *os.File) (*decoder, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, refusal("it is a folder, want a file")
	case !info.Mode().IsRegular():
		return decodeStream(file)
	}
	head := make([]byte, min(info.Size(), headSize))
	if err := readAt(file, head, 0); err != nil {
		return nil, err
	}
	if err := checkHead(head); err != nil {
		return nil, err
	}
	if info.Size() > maxFileSize {
		return nil, errTooLarge
	}
	return newDecoder(file, info.Size()), nil
}

func decodeStream(r io.Reader) (*decoder, error) {
	if r == nil {
		return nil, refusal("the reader is nil")
	}
	buffered := bufio.NewReaderSize(r, headSize)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := checkHead(head); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(buffered, maxStreamSize+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > maxStreamSize {
		return nil, refusal("the stream has more than %d bytes", maxStreamSize)
	}
	return newDecoder(bytes.NewReader(data), int64(len(data))), nil
}
