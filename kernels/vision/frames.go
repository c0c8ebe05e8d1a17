package vision

import (
	"image"
	"image/color"

	"github.com/lanes/lanes/generic"
)

// Packed is an image of three bytes a pixel, as OpenCV, FFmpeg and cameras hand
// over. For a part of a frame, slice Pix and keep the Stride.
type Packed struct {
	// Pix holds the rows. Pixel (x, y) starts at Pix[y*Stride+3*x].
	Pix []uint8
	// Stride is the distance between rows, in bytes. 0: 3 × Width.
	Stride        int
	Height, Width int
	Order         ChannelOrder // zero: RGB

	_ [0]func()
}

// ColorModel returns [color.RGBAModel].
func (p *Packed) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns the rectangle from (0, 0) to (Width, Height).
func (p *Packed) Bounds() image.Rectangle { return image.Rectangle{Max: image.Pt(p.Width, p.Height)} }

// At returns the colour of a pixel: transparent outside the frame, or if Pix is too short for it.
func (p *Packed) At(x, y int) color.Color {
	if !image.Pt(x, y).In(p.Bounds()) || p.Width > len(p.Pix) || !p.pixels().isWhole() {
		return color.RGBA{}
	}
	pixel, at := p.pixels().from(3*x, y), p.Order.places()
	return color.RGBA{R: pixel[at[0]], G: pixel[at[1]], B: pixel[at[2]], A: 0xff}
}

func (p *Packed) pixels() plane { return framePlane("Pix", p.Pix, p.Stride, 3*p.Width, p.Height) }

// places returns where red, green and blue are.
func (o ChannelOrder) places() [3]int {
	if o == BGR {
		return [3]int{2, 1, 0}
	}
	return [3]int{0, 1, 2}
}

// ColorSpace says what the Y, Cb and Cr of a video frame mean.
type ColorSpace int

// The colour spaces. In the first two, black is 16 and white is 235.
const (
	BT601     ColorSpace = iota // standard-definition video, and what OpenCV assumes
	BT709                       // high-definition video
	BT601Full                   // JPEG, and [image.YCbCr]
	BT709Full
)

// matrices has the constants of each colour space. Those of BT601Full give
// exactly the colours of [color.YCbCrToRGB], which rounds in its gain.
var matrices = [...]generic.YCbCrMatrix{
	BT601:     {16, 76309, 1 << 15, 104597, -25675, -53279, 132201},
	BT709:     {16, 76309, 1 << 15, 117489, -13975, -34925, 138438},
	BT601Full: {0, 0x10101, 0, 91881, -22554, -46802, 116130},
	BT709Full: {0, 1 << 16, 1 << 15, 103206, -12276, -30679, 121609},
}

// NV12 is a frame from a video decoder or a camera: a plane of Y, and a plane
// with one Cb, Cr pair for each 2×2 pixels. An odd size rounds the latter up.
type NV12 struct {
	Y, CbCr []uint8
	// The strides are the distances between rows, in bytes. 0: no gaps.
	YStride, CbCrStride int
	Height, Width       int
	ColorSpace          ColorSpace // zero: BT601

	_ [0]func()
}

// ColorModel returns [color.RGBAModel].
func (p *NV12) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns the rectangle from (0, 0) to (Width, Height).
func (p *NV12) Bounds() image.Rectangle { return image.Rectangle{Max: image.Pt(p.Width, p.Height)} }

// At returns the colour of a pixel: transparent outside the frame, or if [Letterbox] would refuse it.
func (p *NV12) At(x, y int) color.Color {
	if !image.Pt(x, y).In(p.Bounds()) || !p.luma().isWhole() || !p.chroma().isWhole() || p.ColorSpace < BT601 || p.ColorSpace > BT709Full {
		return color.RGBA{}
	}
	var rgb [4]uint8
	pair := p.chroma().from(x&^1, y/2)
	generic.YCbCrPixel(rgb[:], p.luma().from(x, y)[0], pair[0], pair[1], matrices[p.ColorSpace][:])
	return color.RGBA{R: rgb[0], G: rgb[1], B: rgb[2], A: 0xff}
}

func (p *NV12) luma() plane { return framePlane("Y", p.Y, p.YStride, p.Width, p.Height) }

func (p *NV12) chroma() plane {
	return framePlane("CbCr", p.CbCr, p.CbCrStride, (p.Width+1)&^1, (p.Height+1)/2)
}

func framePlane(name string, pix []uint8, stride, width, height int) plane {
	if stride == 0 {
		stride = width
	}
	return plane{name, pix, stride, width, height}
}
