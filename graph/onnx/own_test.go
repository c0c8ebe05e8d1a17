package onnx

import (
	"bytes"
	"testing"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestOwnOperatorsAreNotRead(t *testing.T) {
	for _, op := range []string{"lanes.CumMax", "lanes.While"} {
		for _, node := range []*message{
			nodeOf(op, "x", "y"),
			nodeOf(op[len(graph.OwnPrefix):], "x", "y").text(nodeDomain, "lanes"),
			ifOf("x", "y", branchOf("r", nodeOf(op, "x", "r")), branchOf("x")),
		} {
			_, err := readMessage(modelOf(13, bodyOf(node)))
			testkit.Refused(t, err, kernels.ErrArgument, op)
		}
	}
}

func TestOwnOperatorsAreNotWritten(t *testing.T) {
	var plain, branching, then, otherwise graph.Graph
	plain.Output("y", plain.Add("lanes.CumMax", nil, plain.Input("x", tensor.TypeFloat32, 2)))

	x := branching.Input("x", tensor.TypeFloat32, 2)
	then.Output("", then.Add("Neg", nil, x))
	otherwise.Output("", otherwise.Add("lanes.CumMax", nil, x))
	branching.Output("y", branching.Add("If", nil, branching.Input("c", tensor.TypeBool)))
	branching.Nodes[0].Then, branching.Nodes[0].Else = &then, &otherwise

	for _, g := range []*graph.Graph{&plain, &branching} {
		var file bytes.Buffer
		if testkit.Refused(t, Write(&file, g), kernels.ErrArgument, "lanes.CumMax"); file.Len() > 0 {
			t.Errorf("%d bytes were written, want none", file.Len())
		}
	}
}
