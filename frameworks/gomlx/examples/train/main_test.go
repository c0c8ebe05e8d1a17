package main

import (
	"strings"
	"testing"

	"github.com/gomlx/compute"
)

func TestLearnsOnLanes(t *testing.T) {
	t.Setenv(compute.ConfigEnvVar, "") // the first back end that was registered
	var out strings.Builder
	err := run(&out)
	t.Log(out.String())
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(out.String(), "back end: lanes\n") {
		t.Error("it did not run on lanes")
	}
}
