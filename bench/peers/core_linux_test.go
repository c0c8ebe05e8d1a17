package main

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

func coresOfAChild(t *testing.T) string {
	t.Helper()
	status, err := exec.Command("cat", "/proc/self/status").Output()
	testkit.Must(t, err)
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	return strings.Fields(rest)[0]
}

func TestPeersShareOurCoreUntilItIsReleased(t *testing.T) {
	before := coresOfAChild(t)
	release, err := stayOnOneCore()
	testkit.Must(t, err)
	if _, err := strconv.Atoi(coresOfAChild(t)); err != nil {
		t.Errorf("a child may run on several cores: %v", err)
	}
	testkit.Must(t, release())
	if after := coresOfAChild(t); after != before {
		t.Errorf("after the release a child may run on cores %s, want %s", after, before)
	}
}
