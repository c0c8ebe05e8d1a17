// Package text reads the lists that come with a model.
package text

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lines returns the lines of a file in UTF-8 or UTF-16 that are not empty.
func Lines(path string) ([]string, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(file))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s: want text in UTF-8 or UTF-16", path)
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

// Names returns the lines that are not blank, with single spaces between their words.
func Names(path string) ([]string, error) {
	lines, err := Lines(path)
	var names []string
	for _, line := range lines {
		if name := strings.Join(strings.Fields(line), " "); name != "" {
			names = append(names, name)
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s is blank, want a name on each line", path)
	}
	return names, err
}
