package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lanes/lanes/internal/files/npy"
)

// DataPath returns the path of a file of the real test data, such as
// "ssd_loss/case.json". It skips the test if LANES_DATA is not set.
func DataPath(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("LANES_DATA")
	if dir == "" {
		t.Skip("LANES_DATA does not name the folder of real model outputs")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Data returns an array of the real test data, such as "ssd_loss/logits", and its shape.
func Data[T npy.Element](t testing.TB, name string) ([]T, []int) {
	t.Helper()
	return Array[T](t, DataPath(t, name+".npy"))
}

// Array returns the contents of a NumPy file, and its shape.
func Array[T npy.Element](t testing.TB, path string) ([]T, []int) {
	t.Helper()
	array, err := npy.ReadFile(path)
	Must(t, err)
	values, err := npy.Values[T](array)
	Must(t, err)
	return values, array.Shape
}
