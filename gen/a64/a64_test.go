package a64

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

var (
	hexadecimal = regexp.MustCompile(`#0x[0-9a-f]+`)
	moveAlias   = regexp.MustCompile(`^mov (v\d+\.16b), (v\d+\.16b)$`)
)

// decode returns x/arch's reading of a word, spelled as this package spells it.
func decode(t *testing.T, word uint32) string {
	t.Helper()
	// x/arch lacks SDOT. This is GNU as's encoding of "sdot v0.4s, v0.16b, v0.16b", and where it puts the registers.
	if word&^(31|31<<5|31<<16) == 0x4e809400 {
		return fmt.Sprintf("sdot v%d.4s, v%d.16b, v%d.16b", word&31, word>>5&31, word>>16&31)
	}
	inst, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
	if err != nil {
		t.Fatalf("%#08x: %v", word, err)
	}
	text := moveAlias.ReplaceAllString(strings.TrimSpace(arm64asm.GNUSyntax(inst)), "orr $1, $2, $2")
	return hexadecimal.ReplaceAllStringFunc(text, func(s string) string {
		n, _ := strconv.ParseInt(s[1:], 0, 64)
		return "#" + strconv.FormatInt(n, 10)
	})
}

func TestEveryInstructionDecodes(t *testing.T) {
	for _, op := range All {
		for _, size := range op.Sizes() {
			first, last := op.Immediates(size)
			for immediate := first; immediate <= last; immediate++ {
				for d := range V(32) {
					inst := op.Encode(size, d, (d+7)%32, (d+18)%32, immediate)
					if got := decode(t, inst.Word); got != inst.Text {
						t.Fatalf("%#08x is meant as %q but decodes as %q", inst.Word, inst.Text, got)
					}
				}
			}
		}
	}
}

func TestGeneratedWordsMatchTheirComments(t *testing.T) {
	files, _ := filepath.Glob("../../asm/*_arm64.s")
	nested, _ := filepath.Glob("../../asm/*/*_arm64.s")
	files = append(files, nested...)
	line, words := regexp.MustCompile(`WORD +\$(0x[0-9a-f]{8}) // (.*)`), 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range line.FindAllStringSubmatch(string(text), -1) {
			word, _ := strconv.ParseUint(match[1], 0, 32)
			if got := decode(t, uint32(word)); got != match[2] {
				t.Errorf("%s: %s decodes as %q", file, match[0], got)
			}
			words++
		}
	}
	if words == 0 {
		t.Fatal("found no words to check")
	}
}

func TestMissingFormsAreRefused(t *testing.T) {
	for name, encode := range map[string]func(){
		"64-bit multiply":    func() { MUL.Encode(D, 0, 1, 2, 0) },
		"register 32":        func() { ADD.Encode(S, 32, 1, 2, 0) },
		"shift by the width": func() { SHL.Encode(S, 0, 1, 0, 32) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("it was encoded")
				}
			}()
			encode()
		})
	}
}
