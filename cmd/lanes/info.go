package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/graph/onnx"
)

type info struct{}

func (info) declare(*flag.FlagSet) string {
	return `usage: lanes info MODEL

Info lists the inputs, outputs and operators of an ONNX file, and says whether
lanes can run it. In a shape, a name or a ? is a size that the model leaves open.
`
}

func (info) execute(ctx context.Context, model string, more []string, stdout io.Writer) error {
	if len(more) > 0 {
		return usagef("got %d files, want one model", 1+len(more))
	}
	summary, err := onnx.Describe(model)
	if err != nil {
		return err
	}
	t := newTable(stdout)
	t.line("producer", summary.Producer)
	t.line("opset", fmt.Sprint(summary.Opset))
	t.line("parameters", fmt.Sprint(summary.Parameters))
	listValues(t, "inputs", summary.Inputs)
	listValues(t, "outputs", summary.Outputs)
	t.heading("operators")
	for _, name := range slices.Sorted(maps.Keys(summary.Operators)) {
		t.line("", name, strconv.Itoa(summary.Operators[name]))
	}
	if len(summary.Metadata) > 0 {
		t.heading("metadata")
	}
	for _, key := range slices.Sorted(maps.Keys(summary.Metadata)) {
		t.line("", key, summary.Metadata[key])
	}

	if len(summary.Unsupported) > 0 {
		t.heading("lanes cannot run this model. It lacks:")
		for _, name := range summary.Unsupported {
			t.line("", name)
		}
	} else if _, err := new(loader).load(model); err != nil { // an attribute may be refused, or a weight damaged
		t.heading("lanes cannot run this model:")
		t.line("", err.Error())
	} else {
		t.heading("lanes supports every operator of this model.")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.Flush()
}

func listValues(t table, heading string, values []*graph.Value) {
	t.heading(heading)
	for _, v := range values {
		switch d := v.Declared; {
		case d == nil:
			t.line("", v.Name, "?", "any shape")
		case d.AnyRank:
			t.line("", v.Name, d.Type.String(), "any shape")
		default:
			t.line("", v.Name, d.Type.String(), formatShape(d.Shape, d.Axes))
		}
	}
}
