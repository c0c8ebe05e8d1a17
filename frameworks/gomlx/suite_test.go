package gomlx_test

import (
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/support/backendtest"
)

func newBackend(t *testing.T, config string) compute.Backend {
	t.Helper()
	b, err := compute.NewWithConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Finalize)
	return b
}

func TestSuite(t *testing.T) { backendtest.RunAll(t, newBackend(t, gomlx.Name), nil) }

func TestFinalize(t *testing.T) {
	backendtest.TestFinalize(t, func() (compute.Backend, error) { return gomlx.New("") })
}
