package main

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lanes/lanes/graph"
	"github.com/lanes/lanes/kernels/tensor"
)

// A sampleFolder is the samples of a model's inputs that a folder holds, at any depth.
type sampleFolder struct {
	specs   []tensor.FeedSpec
	photos  *photoFlags
	samples []*sample // in the order of their paths
	skipped []string

	named   map[string]*sample
	visited []visit
}

// A visit is a folder that has been searched. Many links may lead to it, and it counts once for each input that they are named for.
type visit struct {
	folder fs.FileInfo
	input  int
}

// A sample is a .npz file, or a file for each input.
type sample struct {
	name  string
	files []string // nil for a .npz
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

func isPhoto(path string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".jpe", ".jfif", ".png"}, extension(path))
}

func findSamples(ctx context.Context, dir string, specs []tensor.FeedSpec, photos *photoFlags) (*sampleFolder, error) {
	f := &sampleFolder{specs: specs, photos: photos, named: map[string]*sample{}}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, want a folder of samples", dir)
	}
	if err := f.search(ctx, dir, info); err != nil {
		return nil, err
	}
	switch {
	case len(f.samples) > 0:
	case len(f.skipped) > 0:
		return nil, fmt.Errorf("the folder %s has no samples, only %s: want .npy or .npz files, or JPEG or PNG photos", dir, f.describeSkipped())
	default:
		return nil, fmt.Errorf("the folder %s is empty: want a .npy file or a photo for each sample", dir)
	}
	for _, s := range f.samples {
		if missing := slices.Index(s.files, ""); missing >= 0 {
			return nil, fmt.Errorf("the sample %s has no file for the input %q", s.name, specs[missing].Name)
		}
	}
	photos.used = slices.ContainsFunc(f.files(), isPhoto)
	return f, photos.checkUsed()
}

func (f *sampleFolder) search(ctx context.Context, dir string, info fs.FileInfo) error {
	input := -1
	if len(f.specs) > 1 {
		input = f.inputNamed(filepath.Base(dir))
	}
	if slices.ContainsFunc(f.visited, func(v visit) bool { return v.input == input && os.SameFile(v.folder, info) }) {
		return nil
	}
	f.visited = append(f.visited, visit{info, input})
	entries, err := os.ReadDir(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := entries[i].Name(); !strings.HasPrefix(name, ".") {
			err = f.add(ctx, filepath.Join(dir, name))
		}
	}
	return err
}

func (f *sampleFolder) add(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && info.IsDir():
		return f.search(ctx, path, info)
	case extension(path) != ".npy" && extension(path) != ".npz" && !isPhoto(path):
		f.skipped = append(f.skipped, path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("the sample %s is not a regular file", path)
	case extension(path) == ".npz":
		f.samples = append(f.samples, &sample{name: path})
	case len(f.specs) == 1:
		f.samples = append(f.samples, &sample{path, []string{path}})
	default:
		return f.addPart(path)
	}
	return nil
}

// addPart takes SAMPLE/INPUT.npy or INPUT/SAMPLE.npy as one input of a sample.
func (f *sampleFolder) addPart(path string) error {
	dir, base := filepath.Dir(path), stem(filepath.Base(path))
	name, input := dir, f.inputNamed(base)
	if input < 0 {
		name, input = filepath.Join(filepath.Dir(dir), "*", base), f.inputNamed(filepath.Base(dir))
	}
	if input < 0 {
		return fmt.Errorf("%s is named for no input, nor is its folder, and the model takes %s: save each sample as a .npz file, or as SAMPLE/INPUT.npy", path, formatSpecs(f.specs))
	}
	s := f.named[name]
	if s == nil {
		s = &sample{name, make([]string, len(f.specs))}
		f.named[name], f.samples = s, append(f.samples, s)
	}
	if s.files[input] != "" {
		return fmt.Errorf("%s and %s are for the same input of one sample", s.files[input], path)
	}
	s.files[input] = path
	return nil
}

// inputNamed returns the input that has a name, as it is or as a file would have it, or −1.
func (f *sampleFolder) inputNamed(name string) int {
	if i := slices.IndexFunc(f.specs, func(spec tensor.FeedSpec) bool { return spec.Name == name }); i >= 0 {
		return i
	}
	return slices.Index(fileNames(f.specs), name+".npy")
}

func (f *sampleFolder) describeSkipped() string {
	if len(f.skipped) == 1 {
		return f.skipped[0]
	}
	return fmt.Sprintf("%d files such as %s", len(f.skipped), f.skipped[0])
}

func (f *sampleFolder) files() (paths []string) {
	for _, s := range f.samples {
		if paths = append(paths, s.files...); s.files == nil {
			paths = append(paths, s.name)
		}
	}
	return paths
}

func (f *sampleFolder) read(s *sample) ([]graph.Tensor, error) {
	if s.files != nil {
		return readInputs(f.specs, s.files, f.photos)
	}
	inputs, err := f.readArchive(s.name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return inputs, nil
}

// readArchive takes arrays by the names of the inputs, or else by those that numpy.savez gives to its arguments. Others, such as labels, stay unread.
func (f *sampleFolder) readArchive(path string) ([]graph.Tensor, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	inputs := make([]graph.Tensor, len(f.specs))
	for i, spec := range f.specs {
		at := slices.IndexFunc(archive.File, func(file *zip.File) bool { return f.inputNamed(stem(file.Name)) == i })
		if at < 0 {
			at = slices.IndexFunc(archive.File, func(file *zip.File) bool {
				return stem(file.Name) == fmt.Sprint("arr_", i) || len(f.specs) == 1 && len(archive.File) == 1
			})
		}
		if at < 0 {
			return nil, fmt.Errorf("it has no array named for the input %s, only %q", formatSpec(spec), firstNames(archive.File))
		}
		if inputs[i], err = readMember(spec, archive.File[at]); err != nil {
			return nil, fmt.Errorf("the array %q: %w", stem(archive.File[at].Name), err)
		}
	}
	return inputs, nil
}

// firstNames returns those of a few arrays.
func firstNames(files []*zip.File) (names []string) {
	const most = 8
	for _, file := range files[:min(len(files), most)] {
		names = append(names, stem(file.Name))
	}
	if len(files) > most {
		names = append(names, "…")
	}
	return names
}

func readMember(spec tensor.FeedSpec, file *zip.File) (graph.Tensor, error) {
	r, err := file.Open()
	if err != nil {
		return graph.Tensor{}, err
	}
	defer r.Close()
	return readArray(spec, r)
}
