package vision

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"math"
	"os"

	"github.com/lanes/lanes/internal/files/photo"
	"github.com/lanes/lanes/internal/ground/check"
)

// ReadPhoto decodes a JPEG or PNG file. It returns the pixels as they are stored, on white where
// they are transparent, and the EXIF orientation to put in [Options]. Like a viewer, it takes missing
// or damaged EXIF data to mean [Upright]. Colour profiles are not applied.
//
// A picture of more than maxPixels is refused before it is decoded; 0 stands for 250 million.
// Decoding takes 1 to about 25 bytes a pixel, by the kind of file.
func ReadPhoto(r io.Reader, maxPixels int) (image.Image, Orientation, error) {
	return readPhoto("vision.ReadPhoto", r, maxPixels)
}

// ReadPhotoFile is [ReadPhoto] for a path, which its errors name.
func ReadPhotoFile(path string, maxPixels int) (image.Image, Orientation, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	return readPhoto(fmt.Sprintf("vision.ReadPhotoFile: %q", path), file, maxPixels)
}

func readPhoto(fn string, r io.Reader, maxPixels int) (image.Image, Orientation, error) {
	if r == nil {
		return nil, 0, check.Errorf(check.ErrArgument, fn, "r is nil, want a reader")
	}
	if err := check.Between(fn, "maxPixels", maxPixels, 0, math.MaxInt); err != nil {
		return nil, 0, err
	}
	img, orientation, err := photo.Read(r, cmp.Or(maxPixels, 250_000_000))
	if err != nil {
		return nil, 0, photoError{fn, err}
	}
	return img, Orientation(orientation), nil
}

// photoError is a bad argument that keeps its cause, which may be the reader's own error.
type photoError struct {
	fn    string
	cause error
}

func (e photoError) Error() string        { return e.fn + ": " + e.cause.Error() }
func (e photoError) Unwrap() error        { return e.cause }
func (e photoError) Is(target error) bool { return target == check.ErrArgument }
