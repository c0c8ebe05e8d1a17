package onnx

import (
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is protocol buffers on their way out. It is a list of chunks, so weights are never copied into it.
type message struct {
	chunks [][]byte
	tail   []byte
	closed int64 // the size of the chunks
}

func (m *message) size() int64 { return m.closed + int64(len(m.tail)) }

func (m *message) int(number protowire.Number, n int64) *message {
	m.tail = protowire.AppendVarint(protowire.AppendTag(m.tail, number, protowire.VarintType), uint64(n))
	return m
}

func (m *message) fixed32(number protowire.Number, bits uint32) *message {
	m.tail = protowire.AppendFixed32(protowire.AppendTag(m.tail, number, protowire.Fixed32Type), bits)
	return m
}

func (m *message) text(number protowire.Number, text string) *message {
	m.tail = protowire.AppendString(protowire.AppendTag(m.tail, number, protowire.BytesType), text)
	return m
}

func (m *message) bytes(number protowire.Number, data []byte) *message {
	return m.embed(number, &message{chunks: [][]byte{data}, closed: int64(len(data))})
}

func (m *message) embed(number protowire.Number, inner *message) *message {
	m.tail = protowire.AppendVarint(protowire.AppendTag(m.tail, number, protowire.BytesType), uint64(inner.size()))
	if len(inner.chunks) > 0 {
		m.closed = m.size() + inner.closed
		m.chunks, m.tail = append(append(m.chunks, m.tail), inner.chunks...), nil
	}
	m.tail = append(m.tail, inner.tail...)
	return m
}

func (m *message) writeTo(w io.Writer) error {
	for _, chunk := range append(m.chunks, m.tail) {
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
