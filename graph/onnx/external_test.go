package onnx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
)

// externalOf returns a tensor of four int8s. The other entries are pairs of a key and a value.
func externalOf(name, location string, others ...string) *message {
	m := tensorOf(name, typeInt8, 4).int(tensorLocation, 1)
	for entry := range slices.Chunk(append(others, "location", location), 2) {
		m.embed(tensorExternal, new(message).text(entryKey, entry[0]).text(entryValue, entry[1]))
	}
	return m
}

func TestExternalData(t *testing.T) {
	outside := t.TempDir()
	folder := filepath.Join(outside, "model")
	secret := save(t, outside, "secret", []byte{9, 9, 9, 9})
	save(t, folder, "data/weights", []byte{1, 2, 3, 4, 5, 6, 7})
	if err := errors.Join(os.Symlink("../secret", filepath.Join(folder, "out")), os.Symlink("data/weights", filepath.Join(folder, "in"))); err != nil {
		t.Skip(err)
	}
	path := func(tensors ...*message) string {
		return save(t, folder, "m.onnx", constantModel(tensors...).encoded())
	}

	for _, c := range []struct {
		tensor *message
		want   []byte
	}{
		{externalOf("y", "data/weights"), []byte{1, 2, 3, 4}},
		{externalOf("y", "./in", "offset", "3", "length", "4"), []byte{4, 5, 6, 7}},
	} {
		g, err := ReadFile(path(c.tensor))
		testkit.Must(t, err)
		testkit.Equal(t, "the weights", g.Outputs[0].Constant.Bytes(), c.want)
	}

	for cause, tensors := range map[string][]*message{
		`"../secret": bad argument: want a relative path`: {externalOf("y", "../secret")},
		"within the model's folder":                       {externalOf("y", secret)},
		"no link out":                                     {externalOf("y", "out")},
		"not a regular file":                              {externalOf("y", "data")},
		"want 4 from byte 4 on":                           {externalOf("y", "in", "offset", "4")},
		"from byte 9223372036854775807":                   {externalOf("y", "in", "offset", "9223372036854775807")},
		`the offset is "-1"`:                              {externalOf("y", "in", "offset", "-1")},
		`the length is "four"`:                            {externalOf("y", "in", "length", "four")},
		"the length is 3, want 4":                         {externalOf("y", "in", "length", "3")},
		"the tensors overlap":                             {externalOf("y", "in"), externalOf("z", "data/../data/weights")},
	} {
		_, err := ReadFile(path(tensors...))
		testkit.Refused(t, err, kernels.ErrArgument, cause)
	}

	_, err := ReadFile(path(externalOf("y", "absent")))
	testkit.Refused(t, err, fs.ErrNotExist, `"y"`, `"absent"`)
	_, err = readMessage(constantModel(externalOf("y", "in")))
	testkit.Refused(t, err, kernels.ErrArgument, "use ReadFile")
}
