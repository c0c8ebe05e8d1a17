package norm

// Images is the layout of a batch: [image, channel, pixel], or [image, pixel, channel].
type Images struct {
	Channels, Pixels int
	ChannelsLast     bool
}

// rowWidth returns the elements of as many pixels, with channels last, as kernels take
// for one row. Few channels would not fill the vectors, and a ragged row wastes its last.
func (im Images) rowWidth(pixels int) int {
	const widestVector, enough = 16, 256
	n := 1
	for 2*n <= pixels && n*im.Channels < enough && n*im.Channels%(4*widestVector) != 0 {
		n *= 2
	}
	return n * im.Channels
}
