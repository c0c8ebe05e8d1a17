//go:build unix

package npy_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lanes/lanes/internal/files/npy"
	"github.com/lanes/lanes/internal/test/testkit"
)

func floatsHeader(shape string) []byte {
	return withHeader("{'descr': '<f4', 'fortran_order': False, 'shape': "+shape+"}", 0)
}

// sparseFile has zeros after its start, which take no room on the disk.
func sparseFile(t *testing.T, start []byte, zeros int64) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sparse.npy")
	testkit.Must(t, os.WriteFile(path, start, 0o600))
	testkit.Must(t, os.Truncate(path, int64(len(start))+zeros))
	return path
}

// pipe gives start, and then zeros for ever if it is endless.
func pipe(t *testing.T, start []byte, endless bool) string {
	t.Helper()
	r, w, err := os.Pipe()
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, r.Close()) })
	go func() {
		defer w.Close()
		_, err := w.Write(start)
		for zeros := make([]byte, 4096); endless && err == nil; {
			_, err = w.Write(zeros)
		}
	}()
	return fmt.Sprint("/dev/fd/", r.Fd())
}

func TestHugeInputIsRefusedUnread(t *testing.T) {
	for _, c := range []struct{ path, cause string }{
		{sparseFile(t, nil, 8<<30), "not a NumPy file"},
		{sparseFile(t, []byte("\x93NUMPY\x02\x00\x00\x00\x00\xf0"), 8<<30), "header claims"},
		{sparseFile(t, floatsHeader("(3,)"), 8<<30), "several arrays"},
		{sparseFile(t, floatsHeader("(65536, 65536)"), 8<<30), "cut short"},
		{sparseFile(t, floatsHeader("(32768, 65536)"), 8<<30), "too large"},
		{sparseFile(t, floatsHeader("(4096, 4096)"), 64<<20), "unwanted"},
		{pipe(t, nil, true), "not a NumPy file"},
		{pipe(t, floatsHeader("(3,)"), true), "several arrays"},
		{pipe(t, floatsHeader("(65536, 65536)"), true), "too large"},
		{pipe(t, floatsHeader("(200000000,)"), false), "cut short"},
	} {
		testkit.ScratchWithin(t, "finding "+c.cause, 1<<20, func() error {
			_, err := npy.ReadFileIf(c.path, func(a npy.Array) error {
				if len(a.Shape) > 1 {
					return errors.New("unwanted")
				}
				return nil
			})
			refused(t, err, c.cause)
			return nil
		})
	}
}

func TestPipe(t *testing.T) {
	got, _ := testkit.Array[float32](t, pipe(t, content(t, "testdata/scalar.npy"), false))
	testkit.Equal(t, "values", got, []float32{2.5})
}
