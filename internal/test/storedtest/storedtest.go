// Package storedtest holds the tests that every saved type must pass.
package storedtest

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/test/testkit"
)

// State is what can be saved and loaded.
type State interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Save returns the record of s.
func Save(t testing.TB, s encoding.BinaryMarshaler) []byte {
	t.Helper()
	record, err := s.MarshalBinary()
	testkit.Must(t, err)
	return record
}

// File returns the record in a file of testdata.
func File(t testing.TB, name string) []byte {
	t.Helper()
	record, err := os.ReadFile("testdata/" + name)
	testkit.Must(t, err)
	return record
}

// Holds checks that s saves as record.
func Holds(t testing.TB, s encoding.BinaryMarshaler, record []byte) {
	t.Helper()
	if got := Save(t, s); !bytes.Equal(got, record) {
		t.Fatalf("the state saves as\n%x, want\n%x", got, record)
	}
}

// PayloadAt is the size of a record's header.
const PayloadAt = 24

// Resealed returns a copy of record with a right length and checksum.
func Resealed(record []byte) []byte {
	if len(record) < PayloadAt+4 {
		return record
	}
	body := slices.Clone(record[:len(record)-4])
	binary.LittleEndian.PutUint64(body[PayloadAt-8:], uint64(len(body)-PayloadAt))
	return binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

// Patched returns a copy of record with other bytes from an offset, and resealed.
func Patched(record []byte, at int, patch ...byte) []byte {
	record = slices.Clone(record)
	copy(record[at:], patch)
	return Resealed(record)
}

// Refuses checks that s rejects data with an error that has the words, and stays as it was.
func Refuses(t testing.TB, s State, data []byte, words ...string) {
	t.Helper()
	before := Save(t, s)
	testkit.Refused(t, s.UnmarshalBinary(data), check.ErrArgument, words...)
	Holds(t, s, before)
}

// RefusesDamage checks s against damaged forms of a record.
func RefusesDamage(t *testing.T, s State, record []byte) {
	t.Helper()
	step := 1
	if testing.Short() {
		step = 23
	}
	for at := 0; at < len(record); at += step {
		Refuses(t, s, record[:at], "truncated")
		flipped := slices.Clone(record)
		flipped[at] ^= 1 << (at % 8)
		if inLength := at >= PayloadAt-8 && at < PayloadAt; inLength {
			Refuses(t, s, flipped)
		} else {
			Refuses(t, s, flipped, "corrupt")
		}
		if at >= PayloadAt+4 {
			Refuses(t, s, Resealed(record[:at]), "corrupt")
		}
	}
	Refuses(t, s, Patched(record, 12, 2), "newer version 2", "upgrade")
	Refuses(t, s, Patched(record, 12, 0), "version is 0")
	Refuses(t, s, Patched(record, 8, 'X'), "unknown kind")
	Refuses(t, s, slices.Concat(record, []byte("\n")), "follow the end")
	Refuses(t, s, Resealed(slices.Concat(record, []byte{0})), "follow the last field")
	Refuses(t, s, bytes.ReplaceAll(record, []byte("\n"), []byte("\r\n")), "as text")
	Refuses(t, s, slices.Concat([]byte("\ufeff"), record), "as text")
	Refuses(t, s, slices.Concat([]byte("\x1f\x8b"), record), "compressed")
	Refuses(t, s, base64.StdEncoding.AppendEncode(nil, record), "base64")
}

// Decode is the body of a fuzz target. It gives s data as it is and resealed,
// which gets past the checksum. Either s refuses and stays as it was, or it
// saves the same bytes again. It reports whether s accepted.
func Decode(t *testing.T, s State, data []byte) (accepted bool) {
	t.Helper()
	for _, record := range [][]byte{data, Resealed(data)} {
		before := Save(t, s)
		if err := s.UnmarshalBinary(record); err == nil {
			before, accepted = record, true
		} else {
			testkit.Refused(t, err, check.ErrArgument)
		}
		Holds(t, s, before)
	}
	return accepted
}

// AllocatesLittle writes huge numbers over each place of a record's payload in
// turn, and checks that none drives an allocation.
func AllocatesLittle(t *testing.T, s State, record []byte) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for at := PayloadAt; at < len(record); at++ {
		for _, huge := range []uint64{1 << 24, 1 << 62} {
			_ = s.UnmarshalBinary(Patched(record, at, binary.LittleEndian.AppendUint64(nil, huge)...))
		}
	}
	runtime.ReadMemStats(&after)
	if total := after.TotalAlloc - before.TotalAlloc; total >= 1<<24 {
		t.Errorf("reading forms of a record of %d bytes allocated %d", len(record), total)
	}
}
