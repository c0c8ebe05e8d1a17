package vision

import (
	"image"
	"slices"

	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/ground/scratch"
)

// plane is height rows of width bytes. The zero plane is absent.
type plane struct {
	name                  string
	pix                   []uint8
	stride, width, height int
}

func (p plane) from(x, y int) []uint8 { return p.pix[y*p.stride+x:] }

func (p plane) row(y int) []uint8 { return p.from(0, y)[:p.width] }

// isWhole reports whether a plane that is not empty lies within its slice.
func (p plane) isWhole() bool {
	return 0 < p.width && p.width <= min(p.stride, len(p.pix)) && p.height-1 <= (len(p.pix)-p.width)/p.stride
}

// check checks that the plane lies within its slice, and apart from dst.
func (p plane) check(fn string, dst []uint8) error {
	switch {
	case p.height == 0:
		return nil
	case p.stride < p.width:
		return check.Errorf(check.ErrShape, fn,
			"the stride of src.%s is %d, want at least %d (the bytes of a row)", p.name, p.stride, p.width)
	case !p.isWhole():
		return check.Errorf(check.ErrShape, fn,
			"len(src.%s) is %d, want %d rows of %d bytes at a stride of %d", p.name, len(p.pix), p.height, p.width, p.stride)
	}
	return check.Apart(fn, "dst", dst, "src", p.pix[:(p.height-1)*p.stride+p.width])
}

// format is how a row of an image becomes packed pixels.
type format int

const (
	sampled format = iota // pixel by pixel, through the image's methods
	direct                // it is packed already
	paletted
	nrgba
	cmyk
	rgba64
	nrgba64
	planarYCbCr // perhaps with alpha
	nv12
)

// pixelLayout describes packed pixels: their bytes, and where red, green and blue are among them.
type pixelLayout struct {
	size   int
	places [3]int
}

var rgbx = pixelLayout{4, [3]int{0, 1, 2}}

// colors returns how many bytes at the start of a pixel are read.
func (p pixelLayout) colors() int { return 1 + max(p.places[0], p.places[2]) }

// inOrder returns the place of each channel of a tensor.
func (p pixelLayout) inOrder(order ChannelOrder) (places [3]int) {
	for c, color := range order.places() {
		places[c] = p.places[color]
	}
	return places
}

// source is an image, and the way to read it.
type source struct {
	image  image.Image
	bounds image.Rectangle
	format format
	planes [4]plane

	// A row is converted to the first of these. Resamplers get the second, which differs if colours become grey.
	converted, pixel pixelLayout

	palette     *palette
	paletteLoan *scratch.Loan
	space       ColorSpace
	chromaShift image.Point // a chroma sample serves 1<<X by 1<<Y pixels
}

// open picks the way to read img. It checks the fields of every type that it
// knows, since their methods would panic on a slice that is too short. Unless it fails, call release.
func (s *source) open(fn string, img image.Image, grey bool, dst []uint8) error {
	*s = source{image: img, converted: rgbx}
	if isNil(img) {
		return check.Errorf(check.ErrArgument, fn, "src is nil, want an image")
	}
	s.bounds = img.Bounds()
	if b := s.bounds; b.Min.X > b.Max.X || b.Min.Y > b.Max.Y || uint(b.Dx()) > maxSide || uint(b.Dy()) > maxSide {
		return check.Errorf(check.ErrShape, fn, "src has the bounds %v, want sides of 0 to %d", b, maxSide)
	}
	if s.bounds.Empty() {
		return nil
	}
	if err := s.describe(fn); err != nil {
		return err
	}
	for _, p := range s.planes {
		if err := p.check(fn, dst); err != nil {
			return err
		}
	}
	if s.pixel = s.converted; grey && s.pixel.colors() > 1 {
		s.pixel = pixelLayout{size: 1}
	}
	if img, ok := img.(*image.Paletted); ok {
		s.palette, s.paletteLoan = borrowPalette(img.Palette)
	}
	return nil
}

func (s *source) release() {
	if s.paletteLoan != nil {
		s.paletteLoan.Release()
	}
}

func (s *source) makesGrey() bool { return s.pixel != s.converted }

func (s *source) isReadInPlace() bool { return s.format == direct && !s.makesGrey() }

// runOver runs a job that reads s.
func runOver[J parallel.Job](s *source, job J, n int, work parallel.Work) {
	if s.format == sampled {
		job.Run(0, n) // an image's methods need not be safe for concurrent use
	} else {
		parallel.For(job, n, work)
	}
}

func (s *source) describe(fn string) error {
	switch img := s.image.(type) {
	case *Packed:
		s.format, s.planes[0], s.converted = direct, img.pixels(), pixelLayout{3, img.Order.places()}
		return check.Choice(fn, "src.Order", img.Order, BGR)
	case *NV12:
		s.format, s.planes[0], s.planes[1], s.space = nv12, img.luma(), img.chroma(), img.ColorSpace
		s.chromaShift = image.Pt(1, 1)
		return check.Choice(fn, "src.ColorSpace", img.ColorSpace, BT709Full)
	case *image.YCbCr:
		return s.describeYCbCr(fn, img)
	case *image.NYCbCrA:
		err := s.describeYCbCr(fn, &img.YCbCr)
		s.planes[3] = s.plane("A", img.A, img.AStride, 1)
		return err
	case *image.RGBA:
		s.format, s.planes[0] = direct, s.plane("Pix", img.Pix, img.Stride, 4)
	case *image.NRGBA:
		s.format, s.planes[0] = nrgba, s.plane("Pix", img.Pix, img.Stride, 4)
	case *image.CMYK:
		s.format, s.planes[0] = cmyk, s.plane("Pix", img.Pix, img.Stride, 4)
	case *image.RGBA64:
		s.format, s.planes[0] = rgba64, s.plane("Pix", img.Pix, img.Stride, 8)
	case *image.NRGBA64:
		s.format, s.planes[0] = nrgba64, s.plane("Pix", img.Pix, img.Stride, 8)
	case *image.Gray:
		s.describeGrey(img.Pix, img.Stride, 1)
	case *image.Gray16:
		s.describeGrey(img.Pix, img.Stride, 2)
	case *image.Alpha:
		s.describeGrey(img.Pix, img.Stride, 1)
	case *image.Alpha16:
		s.describeGrey(img.Pix, img.Stride, 2)
	case *image.Paletted:
		s.format, s.planes[0] = paletted, s.plane("Pix", img.Pix, img.Stride, 1)
		if at := slices.Index(img.Palette, nil); at >= 0 {
			return check.Errorf(check.ErrArgument, fn, "src.Palette[%d] is nil, want a colour", at)
		}
	}
	return nil
}

// describeGrey is for pixels whose first byte is the level of all three colours.
func (s *source) describeGrey(pix []uint8, stride, pixelSize int) {
	s.format, s.planes[0], s.converted = direct, s.plane("Pix", pix, stride, pixelSize), pixelLayout{size: pixelSize}
}

func (s *source) plane(name string, pix []uint8, stride, pixelSize int) plane {
	return plane{name, pix, stride, pixelSize * s.bounds.Dx(), s.bounds.Dy()}
}

var chromaShifts = [...]image.Point{
	image.YCbCrSubsampleRatio444: {0, 0},
	image.YCbCrSubsampleRatio422: {1, 0},
	image.YCbCrSubsampleRatio420: {1, 1},
	image.YCbCrSubsampleRatio440: {0, 1},
	image.YCbCrSubsampleRatio411: {2, 0},
	image.YCbCrSubsampleRatio410: {2, 1},
}

func (s *source) describeYCbCr(fn string, img *image.YCbCr) error {
	if err := check.Choice(fn, "src.SubsampleRatio", img.SubsampleRatio, image.YCbCrSubsampleRatio410); err != nil {
		return err
	}
	s.space, s.chromaShift = BT601Full, chromaShifts[img.SubsampleRatio]
	width := chromaIndex(s.bounds.Min.X, s.bounds.Dx()-1, s.chromaShift.X) + 1
	height := chromaIndex(s.bounds.Min.Y, s.bounds.Dy()-1, s.chromaShift.Y) + 1
	s.planes[0] = s.plane("Y", img.Y, img.YStride, 1)
	s.planes[1] = plane{"Cb", img.Cb, img.CStride, width, height}
	s.planes[2] = plane{"Cr", img.Cr, img.CStride, width, height}
	s.format = planarYCbCr
	return nil
}

// chromaIndex returns the sample that serves the i-th pixel from origin. Like
// [image.YCbCr.COffset] it divides toward zero, so the sample at zero serves more pixels.
func chromaIndex(origin, i, shift int) int { return (origin+i)/(1<<shift) - origin/(1<<shift) }

// isNil also knows the nil pointers of the types that describe knows.
func isNil(img image.Image) bool {
	switch img {
	case nil, (*Packed)(nil), (*NV12)(nil), (*image.YCbCr)(nil), (*image.NYCbCrA)(nil),
		(*image.RGBA)(nil), (*image.NRGBA)(nil), (*image.Gray)(nil), (*image.Paletted)(nil),
		(*image.Alpha)(nil), (*image.Alpha16)(nil), (*image.Gray16)(nil), (*image.CMYK)(nil),
		(*image.RGBA64)(nil), (*image.NRGBA64)(nil):
		return true
	}
	return false
}
