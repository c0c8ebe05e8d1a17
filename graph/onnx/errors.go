package onnx

import (
	"fmt"
	"strconv"

	"github.com/lanes/lanes/internal/ground/check"
)

var errNesting = refusal("branches and calls of functions are nested more than %d deep", maxNesting)

// refusal returns an error about a model. Callers add where it is, and the public function adds its own name.
func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", check.ErrArgument, fmt.Sprintf(format, args...))
}

// quote makes text from a file fit to print.
func quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	const most = 100
	if len(text) > most {
		return text[:most] + "…"
	}
	return text
}
