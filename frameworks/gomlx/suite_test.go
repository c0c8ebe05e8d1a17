package gomlx_test

import (
	"testing"

	"github.com/lanes/lanes/frameworks/gomlx"
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/support/backendtest"
)

// TestSuite is GoMLX's own. .ci/run wants as many passes of it as of TestSuiteOnStock.
func TestSuite(t *testing.T) { backendtest.RunAll(t, newBackend(t, gomlx.Name), nil) }

func TestSuiteOnStock(t *testing.T) { backendtest.RunAll(t, newBackend(t, gobackend.BackendName), nil) }

func TestFinalize(t *testing.T) {
	backendtest.TestFinalize(t, func() (compute.Backend, error) { return gomlx.New("") })
}
