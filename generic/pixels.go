package generic

// YCbCrMatrix holds the constants of a colour conversion, with 16 fractional bits
// in all but black:
//
//	luma = gain·max(y − black, 0) + rounding
//	r = luma + crToRed·(cr − 128)
//	g = luma + cbToGreen·(cb − 128) + crToGreen·(cr − 128)
//	b = luma + cbToBlue·(cb − 128)
//
// in the order black, gain, rounding, crToRed, cbToGreen, crToGreen, cbToBlue.
type YCbCrMatrix = [7]int32

// YCbCrPixel writes one pixel as R, G, B, 0.
func YCbCrPixel(dst []uint8, y, cb, cr uint8, matrix []int32) {
	black, gain, rounding := matrix[0], matrix[1], matrix[2]
	crToRed, cbToGreen, crToGreen, cbToBlue := matrix[3], matrix[4], matrix[5], matrix[6]
	luma, blue, red := gain*max(int32(y)-black, 0)+rounding, int32(cb)-128, int32(cr)-128
	level := func(v int32) uint8 { return uint8(min(max(v>>16, 0), 255)) }
	dst[0] = level(luma + crToRed*red)
	dst[1] = level(luma + cbToGreen*blue + crToGreen*red)
	dst[2] = level(luma + cbToBlue*blue)
	dst[3] = 0
}

// YCbCrToRGBX converts the pixels of y to four bytes each. A sample of cb and cr
// serves 1<<shift pixels, and shift is 0, 1 or 2.
//
// The last arguments, here and below, are for prefetching: how many bytes on the
// next rows of luma and of chroma start.
func YCbCrToRGBX(dst, y, cb, cr []uint8, shift int, matrix []int32, _, _ int) {
	for i := range y {
		YCbCrPixel(dst[4*i:], y[i], cb[i>>shift], cr[i>>shift], matrix)
	}
}

// NV12ToRGBX is [YCbCrToRGBX] with one Cb, Cr pair for each two pixels.
func NV12ToRGBX(dst, y, cbcr []uint8, matrix []int32, _, _ int) {
	for i := range y {
		YCbCrPixel(dst[4*i:], y[i], cbcr[i/2*2], cbcr[i/2*2+1], matrix)
	}
}

// NRGBAToRGBX multiplies the colours of four-byte pixels by their alpha, rounding
// as package image/color does. The fourth byte becomes 0.
func NRGBAToRGBX(dst, src []uint8, _ int) {
	for i := 0; i < len(src); i += 4 {
		for c := range 3 {
			dst[i+c] = uint8(uint32(src[i+c]) * 0x101 * uint32(src[i+3]) / 0xff >> 8)
		}
		dst[i+3] = 0
	}
}
