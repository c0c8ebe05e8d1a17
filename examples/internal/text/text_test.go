package text

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

func TestNames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "labels.txt")
	for file, want := range map[string]string{
		"cat\nhot dog":                       "cat|hot dog",
		"\ufeffcat \r\n\r\nhot\u00a0dog\r\n": "cat|hot dog",
		"\xff\xfea\x00\n\x00\xe9\x00":        "a|é",
		"caf\xe9":                            "",
		"a\x00\n\x00":                        "",
		" \n":                                "",
	} {
		testkit.Must(t, os.WriteFile(path, []byte(file), 0o600))
		names, err := Names(path)
		if got := strings.Join(names, "|"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q and the error %v, want %q", file, got, err, want)
		}
	}
}
