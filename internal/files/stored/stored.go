// Package stored is the envelope of everything that the library saves: a
// signature, a kind, a version, a length and a checksum around little-endian
// fields. docs/formats.md describes it.
package stored

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/lanes/lanes/internal/ground/check"
)

// Kind says what a record holds.
type Kind string

// The kinds, as they are stored.
const (
	Quantizer Kind = "QNTZ"
	Model     Kind = "QMDL"
	CTR       Kind = "CTRS"
	AUC       Kind = "AUCC"
	Confusion Kind = "CONF"
)

func (k Kind) String() string {
	switch k {
	case Quantizer:
		return "a quant.Quantizer"
	case Model:
		return "a quant.Model"
	case CTR:
		return "a metric.CTR"
	case AUC:
		return "a metric.AUCCounts"
	case Confusion:
		return "a metric.ConfusionCounts"
	}
	return fmt.Sprintf("the unknown kind %q", string(k))
}

// Version is the version that is written, and the newest that is read.
const Version = 1

// signature, like PNG's, does not survive being treated as text.
const signature = "\x89LNS\r\n\x1a\n"

// Where the parts of a record start, and the size of its end.
const (
	kindAt       = len(signature)
	versionAt    = kindAt + 4
	lengthAt     = versionAt + 4
	payloadAt    = lengthAt + 8
	checksumSize = 4
)

var order = binary.LittleEndian

// Begin returns the start of a record, with room for a payload of about that
// size. Append the payload to it, and then Seal it.
func Begin(kind Kind, size int) []byte {
	record := make([]byte, 0, payloadAt+size+checksumSize)
	record = append(append(record, signature...), kind...)
	return order.AppendUint32(record, Version)[:payloadAt]
}

// Seal finishes a record in place.
func Seal(record []byte) []byte {
	order.PutUint64(record[lengthAt:], uint64(len(record)-payloadAt))
	return order.AppendUint32(record, crc32.ChecksumIEEE(record))
}

// Open checks the envelope of a record, for the function fn, and returns a reader of its payload.
func Open(fn string, kind Kind, data []byte) (*Reader, error) {
	refuse := func(format string, args ...any) (*Reader, error) {
		return nil, check.Errorf(check.ErrArgument, fn, "data "+format, args...)
	}
	if start := data[:min(len(data), kindAt)]; !bytes.HasPrefix([]byte(signature), start) {
		return refuse("is corrupt or not from lanes: it starts with %q, want %q%s", start, signature, diagnose(data))
	}
	if len(data) < payloadAt+checksumSize {
		return refuse("is truncated: it has %d bytes, want at least %d", len(data), payloadAt+checksumSize)
	}
	end := len(data) - checksumSize
	found, version, length := Kind(data[kindAt:versionAt]), order.Uint32(data[versionAt:]), order.Uint64(data[lengthAt:])
	sum, wantSum := crc32.ChecksumIEEE(data[:end]), order.Uint32(data[end:])
	switch present := uint64(end - payloadAt); {
	case version > Version && sum != wantSum:
		return refuse("is corrupt, or of the newer version %d: want at most version %d", version, Version)
	case version > Version:
		return refuse("is of the newer version %d, want at most %d: upgrade lanes to read it", version, Version)
	case present < length:
		return refuse("is truncated: its payload has %d bytes, want %d", present, length)
	case present > length:
		return refuse("is corrupt: %d bytes follow the end of the record", present-length)
	case sum != wantSum:
		return refuse("is corrupt: its checksum is %08x, want %08x", sum, wantSum)
	case version == 0:
		return refuse("is corrupt: its version is 0, want at least 1")
	case found != kind:
		return refuse("holds %v, want %v", found, kind)
	}
	return &Reader{fn: fn, rest: data[payloadAt:end]}, nil
}

// diagnose names what probably happened to a record whose signature is wrong.
func diagnose(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")), bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return "; it looks compressed: unpack it first"
	case bytes.HasPrefix(data, []byte("iUxOUw0K")):
		return "; it looks like base64: decode it first"
	case bytes.Contains(data[:min(len(data), payloadAt)], []byte("LNS")):
		return "; it looks converted as text: copy it as binary"
	}
	return ""
}
