package vision_test

import (
	"image"
	"image/color"
	"image/color/palette"
	"math"
	"math/rand/v2"

	"github.com/lanes/lanes/kernels/vision"
)

// reference letterboxes in float64, a pixel at a time, into the given content.
func reference(src image.Image, o vision.Options, content image.Rectangle) []float64 {
	dst := make([]float64, 3*o.Width*o.Height)
	for y := range o.Height {
		for x := range o.Width {
			levels := [3]float64{float64(o.Fill[0]), float64(o.Fill[1]), float64(o.Fill[2])}
			if p := image.Pt(x, y); p.In(content) {
				levels = bilinear(src, p.Sub(content.Min), content.Size())
				if o.Order == vision.BGR {
					levels[0], levels[2] = levels[2], levels[0]
				}
			}
			for c, v := range levels {
				at := (c*o.Height+y)*o.Width + x
				if o.Layout == vision.Interleaved {
					at = (y*o.Width+x)*3 + c
				}
				if dst[at] = v - float64(o.Mean[c]); o.Std[c] != 0 {
					dst[at] /= float64(o.Std[c])
				}
			}
		}
	}
	return dst
}

func bilinear(src image.Image, p, size image.Point) (rgb [3]float64) {
	b := src.Bounds()
	x := (float64(p.X)+0.5)*float64(b.Dx())/float64(size.X) - 0.5
	y := (float64(p.Y)+0.5)*float64(b.Dy())/float64(size.Y) - 0.5
	for _, row := range []float64{math.Floor(y), math.Floor(y) + 1} {
		for _, column := range []float64{math.Floor(x), math.Floor(x) + 1} {
			r, g, bl, _ := src.At(b.Min.X+min(max(int(column), 0), b.Dx()-1), b.Min.Y+min(max(int(row), 0), b.Dy()-1)).RGBA()
			for c, v := range []uint32{r, g, bl} {
				rgb[c] += float64(v>>8) * (1 - math.Abs(x-column)) * (1 - math.Abs(y-row))
			}
		}
	}
	return rgb
}

// unknown hides an image's type.
type unknown struct{ image.Image }

func noise(r *rand.Rand, slices ...[]uint8) {
	for _, s := range slices {
		for i := range s {
			s[i] = uint8(r.Uint32())
		}
	}
}

// imageKinds is how many kinds of image randomImage makes.
const imageKinds = 21

// randomImage returns noise. Where the type allows, it is a sub-image that may lie on either side of zero.
func randomImage(r *rand.Rand, kind, width, height int) image.Image {
	bounds := image.Rect(0, 0, width, height).Add(image.Pt(r.IntN(40)-20, r.IntN(40)-20))
	parent := bounds.Inset(-r.IntN(3))
	filled := func(img interface {
		SubImage(image.Rectangle) image.Image
	}, pix ...[]uint8,
	) image.Image {
		noise(r, pix...)
		return img.SubImage(bounds)
	}
	gap := r.IntN(3)
	switch kind {
	case 0:
		img := image.NewRGBA(parent)
		return filled(img, img.Pix)
	case 1:
		img := image.NewNRGBA(parent)
		return filled(img, img.Pix)
	case 2:
		img := image.NewGray(parent)
		return filled(img, img.Pix)
	case 3:
		img := image.NewCMYK(parent)
		return filled(img, img.Pix)
	case 4:
		img := image.NewNRGBA64(parent)
		return filled(img, img.Pix)
	case 5:
		img := image.NewGray16(parent)
		return filled(img, img.Pix)
	case 6:
		img := image.NewPaletted(parent, color.Palette(palette.Plan9))
		return filled(img, img.Pix)
	case 7:
		img := image.NewNYCbCrA(parent, image.YCbCrSubsampleRatio444)
		img.SubsampleRatio = image.YCbCrSubsampleRatio(r.IntN(6))
		return filled(img, img.Y, img.Cb, img.Cr, img.A)
	case 8, 9:
		img := &vision.Packed{Width: width, Height: height, Stride: 3*width + gap, Order: vision.ChannelOrder(kind - 8)}
		img.Pix = make([]uint8, max(0, height*img.Stride-gap))
		noise(r, img.Pix)
		return img
	case 10, 11:
		img := &vision.NV12{Width: width, Height: height, ColorSpace: vision.ColorSpace(r.IntN(4))}
		if gap *= kind - 10; gap > 0 {
			img.YStride, img.CbCrStride = width+gap, (width+1)&^1+gap
		}
		img.Y, img.CbCr = make([]uint8, height*(width+gap)), make([]uint8, (height+1)/2*((width+1)&^1+gap))
		noise(r, img.Y, img.CbCr)
		return img
	case 18:
		img := image.NewRGBA64(parent)
		return filled(img, img.Pix)
	case 19:
		img := image.NewAlpha(parent)
		return filled(img, img.Pix)
	case 20:
		img := image.NewAlpha16(parent)
		return filled(img, img.Pix)
	}
	// Planes of full size: image.NewYCbCr makes them too small for some negative bounds.
	img := image.NewYCbCr(parent, image.YCbCrSubsampleRatio444)
	img.SubsampleRatio = image.YCbCrSubsampleRatio(kind - 12)
	return filled(img, img.Y, img.Cb, img.Cr)
}

func randomOptions(r *rand.Rand, width, height int) vision.Options {
	o := vision.Options{
		Width: width, Height: height,
		Fit: vision.Fit(r.IntN(3)), Order: vision.ChannelOrder(r.IntN(2)), Layout: vision.Layout(r.IntN(2)),
	}
	noise(r, o.Fill[:])
	return o
}

// anyOptions also draws what reference does not know.
func anyOptions(r *rand.Rand, width, height int) vision.Options {
	o := randomOptions(r, width, height)
	o.Resampling, o.Orientation, o.Grey = vision.Resampling(r.IntN(5)), vision.Orientation(r.IntN(9)), r.IntN(4) == 0
	if r.IntN(3) == 0 {
		o.Fit, o.ShortSide = vision.CenterCrop, r.IntN(2)*r.IntN(2*width)
	}
	return o
}

func elements(o vision.Options) int {
	if o.Grey {
		return o.Width * o.Height
	}
	return 3 * o.Width * o.Height
}

// plainCopy turns src upright and grey as o says, a pixel at a time, and takes those two out of o.
func plainCopy(src image.Image, o vision.Options) (*image.RGBA, vision.Options) {
	b := src.Bounds()
	size, lastX, lastY := b.Size(), b.Dx()-1, b.Dy()-1
	if o.Orientation > 4 {
		size.X, size.Y = size.Y, size.X
	}
	plain := image.NewRGBA(image.Rectangle{Max: size}.Add(b.Min))
	for y := range size.Y {
		for x := range size.X {
			at := b.Min.Add([...]image.Point{
				{x, y}, {x, y}, {lastX - x, y}, {lastX - x, lastY - y}, {x, lastY - y},
				{y, x}, {y, lastY - x}, {lastX - y, lastY - x}, {lastX - y, x},
			}[o.Orientation])
			r, g, bl, _ := src.At(at.X, at.Y).RGBA()
			if r, g, bl = r>>8, g>>8, bl>>8; o.Grey {
				r = (19595*r + 38470*g + 7471*bl + 1<<15) >> 16
				g, bl = r, r
			}
			plain.SetRGBA(b.Min.X+x, b.Min.Y+y, color.RGBA{R: uint8(r), G: uint8(g), B: uint8(bl), A: 0xff})
		}
	}
	if o.Grey {
		o.Layout = vision.Planar // so that the first third is the grey tensor
	}
	o.Orientation, o.Grey = 0, false
	return plain, o
}
