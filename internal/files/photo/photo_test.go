package photo

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

// tiffWith returns EXIF data with another tag before the orientation.
func tiffWith(order binary.AppendByteOrder, orientation int) []byte {
	tiff := order.AppendUint32(order.AppendUint16([]byte("MM"), 42), 8)
	if order == binary.LittleEndian {
		copy(tiff, "II")
	}
	tiff = order.AppendUint16(tiff, 2)
	for _, entry := range [][2]int{{0x0100, 3}, {0x0112, orientation}} {
		tiff = order.AppendUint32(order.AppendUint16(order.AppendUint16(tiff, uint16(entry[0])), 3), 1)
		tiff = append(order.AppendUint16(tiff, uint16(entry[1])), 0, 0)
	}
	return order.AppendUint32(tiff, 0)
}

func asJPEG(t testing.TB, img image.Image, tiff []byte) []byte {
	var file bytes.Buffer
	testkit.Must(t, jpeg.Encode(&file, img, &jpeg.Options{Quality: 100}))
	app1 := func(data []byte) []byte {
		return append(binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(2+len(data))), data...)
	}
	return slices.Insert(file.Bytes(), 2, slices.Concat(app1([]byte("other metadata")), app1(append([]byte(exifHeader), tiff...)))...)
}

func asPNG(t testing.TB, img image.Image, tiff []byte) []byte {
	const afterHeader = 33
	var file bytes.Buffer
	testkit.Must(t, png.Encode(&file, img))
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(tiff))), []byte("eXIf"), tiff)
	return slices.Insert(file.Bytes(), afterHeader, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))...)
}

func sixGreys() *image.Gray {
	return &image.Gray{Pix: []uint8{40, 80, 120, 160, 200, 240}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
}

func TestOrientations(t *testing.T) {
	for orientation, want := range []int{1, 1, 2, 3, 4, 5, 6, 7, 8, 1} {
		for _, order := range []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian} {
			tiff := tiffWith(order, orientation)
			for _, file := range [][]byte{asJPEG(t, sixGreys(), tiff), asPNG(t, sixGreys(), tiff)} {
				_, got, err := Read(bytes.NewReader(file), 6)
				testkit.Must(t, err)
				if got != want {
					t.Errorf("orientation %d (%v, %q) gives %d, want %d", orientation, order, file[:4], got, want)
				}
			}
		}
	}
}

func TestTransparentIsWhite(t *testing.T) {
	photo, _, err := Read(bytes.NewReader(asPNG(t, image.NewNRGBA(image.Rect(0, 0, 1, 1)), nil)), 1)
	testkit.Must(t, err)
	if got := photo.At(0, 0); got != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("a transparent pixel is %v, want white", got)
	}
}

func TestUnreadablePhotos(t *testing.T) {
	jpegFile, pngFile := asJPEG(t, sixGreys(), nil), asPNG(t, sixGreys(), nil)
	huge := slices.Clone(jpegFile)
	copy(huge[bytes.Index(huge, []byte{0xff, 0xc0})+5:], "\xff\xff\xff\xff")
	for word, file := range map[string][]byte{
		"not a JPEG or PNG":      []byte("hello"),
		"jpeg file is cut short": jpegFile[:len(jpegFile)-8],
		"png file is cut short":  pngFile[:len(pngFile)-20],
		"65535×65535":            huge,
		"7×1, want at most 6":    asPNG(t, image.NewGray(image.Rect(0, 0, 7, 1)), nil)[:60],
		"but HEIC":               []byte("\x00\x00\x00\x18ftypheic"),
		"but WebP":               []byte("RIFF\x00\x00\x00\x00WEBPVP8 "),
		"JPEG or PNG file":       nil,
	} {
		if _, _, err := Read(bytes.NewReader(file), 6); err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("the error is %v, want one that mentions %q", err, word)
		}
	}
}

// FuzzOrientation checks that no metadata makes a readable picture unreadable.
func FuzzOrientation(f *testing.F) {
	tiff := tiffWith(binary.LittleEndian, 6)
	for n := range len(tiff) + 1 {
		f.Add(tiff[:n])
	}
	f.Fuzz(func(t *testing.T, tiff []byte) {
		tiff = tiff[:min(len(tiff), 1<<15)]
		orientation(append([]byte("\xff\xd8"), tiff...))
		for _, file := range [][]byte{asJPEG(t, sixGreys(), tiff), asPNG(t, sixGreys(), tiff)} {
			photo, orientation, err := Read(bytes.NewReader(file), 6)
			testkit.Must(t, err)
			if size := photo.Bounds().Size(); size.X*size.Y != 6 || orientation < 1 || orientation > 8 {
				t.Errorf("the picture is %v with the orientation %d, want six pixels and 1 to 8", size, orientation)
			}
		}
	})
}
