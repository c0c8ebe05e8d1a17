package pixels

import "encoding/binary"

// CMYKToRGBX converts pixels of four bytes.
func CMYKToRGBX(dst, src []uint8, _ int) {
	for i := 0; i < len(src); i += 4 {
		white := 0xffff - 0x101*uint32(src[i+3])
		for c := range 3 {
			dst[i+c] = dimmed(0xffff-0x101*uint32(src[i+c]), white)
		}
		dst[i+3] = 0
	}
}

// RGBA64ToRGBX converts pixels of four big-endian 16-bit levels.
func RGBA64ToRGBX(dst, src []uint8, _ int) {
	for i := 0; i < len(dst); i += 4 {
		dst[i], dst[i+1], dst[i+2], dst[i+3] = src[2*i], src[2*i+2], src[2*i+4], 0
	}
}

// NRGBA64ToRGBX is [RGBA64ToRGBX] for colours that have yet to be multiplied by their alpha.
func NRGBA64ToRGBX(dst, src []uint8, _ int) {
	level := func(i int) uint32 { return uint32(binary.BigEndian.Uint16(src[2*i:])) }
	for i := 0; i < len(dst); i += 4 {
		for c := range 3 {
			dst[i+c] = dimmed(level(i+c), level(i+3))
		}
		dst[i+3] = 0
	}
}

// NYCbCrAToRGBX converts the pixels of y and alpha, with the constants of a
// generic.YCbCrMatrix. A sample of cb and cr serves 1<<shift pixels, and shift is 0, 1 or 2.
func NYCbCrAToRGBX(dst, y, cb, cr, alpha []uint8, shift int, matrix []int32, _, _, _ int) {
	black, gain, rounding := matrix[0], matrix[1], matrix[2]
	crToRed, cbToGreen, crToGreen, cbToBlue := matrix[3], matrix[4], matrix[5], matrix[6]
	for i := range y {
		luma, blue, red := gain*max(int32(y[i])-black, 0)+rounding, int32(cb[i>>shift])-128, int32(cr[i>>shift])-128
		level := func(v int32) uint8 { return dimmed(uint32(min(max(v>>8, 0), 0xffff)), 0x101*uint32(alpha[i])) }
		dst[4*i] = level(luma + crToRed*red)
		dst[4*i+1] = level(luma + cbToGreen*blue + crToGreen*red)
		dst[4*i+2] = level(luma + cbToBlue*blue)
		dst[4*i+3] = 0
	}
}

// dimmed returns the upper byte of a 16-bit level times a 16-bit fraction.
func dimmed(level, fraction uint32) uint8 { return uint8(level * fraction / 0xffff >> 8) }
