package photo

import (
	"bytes"
	"encoding/binary"
)

const (
	asStored, lastOrientation = 1, 8

	jpegSignature = "\xff\xd8"
	pngSignature  = "\x89PNG\r\n\x1a\n"
	exifHeader    = "Exif\x00\x00"
)

// orientation returns the EXIF orientation of a JPEG or PNG file. Like a viewer,
// it takes missing or damaged metadata to mean that the picture is upright.
func orientation(file []byte) int {
	if chunks, ok := bytes.CutPrefix(file, []byte(pngSignature)); ok {
		return tiffOrientation(pngExif(chunks))
	}
	if segments, ok := bytes.CutPrefix(file, []byte(jpegSignature)); ok {
		return tiffOrientation(jpegExif(segments))
	}
	return asStored
}

func jpegExif(segments []byte) []byte {
	const prefix, app1, startOfScan = 0xff, 0xe1, 0xda
	for len(segments) >= 4 {
		marker, size := segments[1], int(binary.BigEndian.Uint16(segments[2:]))
		if segments[0] != prefix || marker == prefix { // padding
			segments = segments[1:]
			continue
		}
		if marker == startOfScan || size < 2 || 2+size > len(segments) {
			break
		}
		if tiff, ok := bytes.CutPrefix(segments[4:2+size], []byte(exifHeader)); ok && marker == app1 {
			return tiff
		}
		segments = segments[2+size:]
	}
	return nil
}

func pngExif(chunks []byte) []byte {
	const overhead = 12 // length, type and checksum
	for len(chunks) >= overhead {
		size := binary.BigEndian.Uint32(chunks)
		if uint64(size) > uint64(len(chunks)-overhead) {
			break
		}
		if string(chunks[4:8]) == "eXIf" {
			return bytes.TrimPrefix(chunks[8:][:size], []byte(exifHeader))
		}
		chunks = chunks[overhead:][size:]
	}
	return nil
}

// tiffOrientation looks in the first directory, which describes the main picture.
func tiffOrientation(tiff []byte) int {
	const entrySize, orientationTag, typeLong = 12, 0x0112, 4
	if len(tiff) < 8 {
		return asStored
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := order.Uint32(tiff[4:])
	if uint64(start)+2 > uint64(len(tiff)) {
		return asStored
	}
	count, entries := order.Uint16(tiff[start:]), tiff[start+2:]
	for ; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		if order.Uint16(entries) != orientationTag {
			continue
		}
		value := uint32(order.Uint16(entries[8:]))
		if order.Uint16(entries[2:]) == typeLong {
			value = order.Uint32(entries[8:])
		}
		if value >= asStored && value <= lastOrientation {
			return int(value)
		}
	}
	return asStored
}
