package gomlx

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// A buffer is a row-major tensor in Go's own memory, which GoMLX may read and write directly.
type buffer struct {
	backend *backend
	shape   shapes.Shape
	memory  atomic.Pointer[[]byte] // nil once finalised
	pinned  atomic.Bool            // a constant shares the memory, so nothing else may use it
}

func (b *backend) newBuffer(shape shapes.Shape, memory *[]byte) *buffer {
	buf := &buffer{backend: b, shape: shape}
	buf.memory.Store(memory)
	return buf
}

// allocate returns a buffer with arbitrary elements.
func (b *backend) allocate(device compute.DeviceNum, shape shapes.Shape) (*buffer, error) {
	if err := b.check(device); err != nil {
		return nil, err
	}
	bytes, err := bytesOf(shape, b.options.MaxMemory)
	if err != nil {
		return nil, fmt.Errorf("lanes: a buffer: %w", err)
	}
	return b.newBuffer(shape.Clone(), b.spare.take(bytes)), nil
}

func (*backend) HasSharedBuffers() bool { return true }

func (b *backend) NewSharedBuffer(device compute.DeviceNum, shape shapes.Shape) (compute.Buffer, any, error) {
	buf, err := b.allocate(device, shape)
	if err != nil {
		return nil, nil, err
	}
	clear(*buf.memory.Load())
	flat, err := buf.Data()
	return buf, flat, err
}

func (b *backend) BufferFromFlatData(device compute.DeviceNum, flat any, shape shapes.Shape) (compute.Buffer, error) {
	buf, err := b.allocate(device, shape)
	if err != nil {
		return nil, err
	}
	elements, err := dtypes.CheckAnySlice(flat, shape.DType, shape.Size())
	if err != nil {
		return nil, fmt.Errorf("lanes: a buffer of the shape %v: %w", shape, err)
	}
	copy(*buf.memory.Load(), elements)
	return buf, nil
}

// own returns a buffer of this back end, and its memory.
func (b *backend) own(given compute.Buffer) (*buffer, []byte, error) {
	buf, ok := given.(*buffer)
	if !ok || buf == nil || buf.backend != b {
		return nil, nil, errors.New("the buffer is none of this back end's")
	}
	memory, err := buf.bytes()
	return buf, memory, err
}

func (buf *buffer) bytes() ([]byte, error) {
	if err := buf.backend.check(0); err != nil {
		return nil, err
	}
	if memory := buf.memory.Load(); memory != nil {
		return *memory, nil
	}
	return nil, errors.New("lanes: the buffer has been finalised or donated")
}

func (buf *buffer) Backend() compute.Backend { return buf.backend }

func (buf *buffer) Finalize() error {
	if memory := buf.memory.Swap(nil); memory != nil && !buf.pinned.Load() {
		buf.backend.spare.give(memory)
	}
	return nil
}

func (buf *buffer) Shape() (shapes.Shape, error) {
	_, err := buf.bytes()
	return buf.shape, err
}

func (buf *buffer) DeviceNum() (compute.DeviceNum, error) {
	_, err := buf.bytes()
	return 0, err
}

func (buf *buffer) Data() (any, error) {
	memory, err := buf.bytes()
	switch t := buf.shape.DType; {
	case err != nil:
		return nil, err
	case t.IsPacked():
		return memory, nil
	case len(memory) == 0:
		return dtypes.MakeAnySlice(t, 0), nil
	default:
		return dtypes.UnsafeAnySliceFromBytes(unsafe.Pointer(&memory[0]), t, buf.shape.Size()), nil
	}
}

func (buf *buffer) ToFlatData(flat any) error {
	memory, err := buf.bytes()
	if err != nil {
		return err
	}
	elements, err := dtypes.CheckAnySlice(flat, buf.shape.DType, buf.shape.Size())
	if err != nil {
		return fmt.Errorf("lanes: a buffer of the shape %v: %w", buf.shape, err)
	}
	copy(elements, memory)
	return nil
}

func (buf *buffer) CopyToDevice(device compute.DeviceNum) (compute.Buffer, error) {
	memory, err := buf.bytes()
	if err != nil {
		return nil, err
	}
	twin, err := buf.backend.allocate(device, buf.shape)
	if err != nil {
		return nil, err
	}
	copy(*twin.memory.Load(), memory)
	return twin, nil
}
