package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// A folder is that of a model, which alone may hold its external data. A model from a stream has a nil one.
type folder struct {
	path  string
	root  *os.Root              // nil until it is needed
	files map[int64][]*dataFile // by size
}

// A dataFile is known by what it is, not by its name, which has many spellings.
type dataFile struct {
	fs.FileInfo
	claimed int64 // bytes, by all tensors so far
}

func (f *folder) close() {
	if f != nil && f.root != nil {
		f.root.Close()
	}
}

// find checks that size bytes are where the entries of a tensor say, and returns a function that reads them.
func (f *folder) find(entries map[string]string, size int64) (fill func(dst []byte) error, err error) {
	location := entries["location"]
	about := func(err error) error {
		if err == nil {
			return nil
		}
		if wrapper := new(fs.PathError); errors.As(err, &wrapper) {
			err = wrapper.Err // without the path, which is not quoted there
		}
		return fmt.Errorf("its data is in %s: %w", quote(location), err)
	}
	file, err := f.stat(location)
	if err != nil {
		return nil, about(err)
	}
	offset, err := file.claim(entries, size)
	if err != nil {
		return nil, about(err)
	}
	return func(dst []byte) error {
		opened, err := f.root.Open(location)
		if err != nil {
			return about(err)
		}
		defer opened.Close()
		return about(readAt(opened, dst, offset))
	}, nil
}

func (f *folder) stat(location string) (_ *dataFile, err error) {
	if f == nil {
		return nil, refusal("Read has no folder to look in; use ReadFile")
	}
	if !filepath.IsLocal(location) {
		return nil, refusal("want a relative path within the model's folder")
	}
	if f.root == nil {
		if f.root, err = os.OpenRoot(f.path); err != nil {
			return nil, err
		}
		f.files = map[int64][]*dataFile{}
	}
	info, err := f.root.Stat(location) // before it is opened, which would wait on a pipe
	if err != nil {
		return nil, fmt.Errorf("%w: %w", refusal("want a file in the model's folder, and no link out of it"), errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return nil, refusal("it is not a regular file")
	}
	alike := f.files[info.Size()]
	if i := slices.IndexFunc(alike, func(known *dataFile) bool { return os.SameFile(known.FileInfo, info) }); i >= 0 {
		return alike[i], nil
	}
	file := &dataFile{FileInfo: info}
	f.files[info.Size()] = append(alike, file)
	return file, nil
}

// claim returns the offset of a tensor of size bytes.
func (f *dataFile) claim(entries map[string]string, size int64) (offset int64, err error) {
	length := size
	for _, entry := range []struct {
		key    string
		number *int64
	}{{"offset", &offset}, {"length", &length}} {
		if text, ok := entries[entry.key]; ok {
			if *entry.number, err = strconv.ParseInt(text, 10, 64); err != nil || *entry.number < 0 {
				return 0, refusal("the %s is %s, want a number of bytes", entry.key, quote(text))
			}
		}
	}
	switch f.claimed += size; {
	case length != size:
		return 0, refusal("the length is %d, want %d for the shape and type", length, size)
	case offset > f.Size()-size:
		return 0, refusal("that file has %d bytes, want %d from byte %d on; is it cut short, or a Git LFS pointer?", f.Size(), size, offset)
	case f.claimed > f.Size():
		return 0, refusal("the tensors overlap: together they claim more than that file's %d bytes", f.Size())
	}
	return offset, nil
}
