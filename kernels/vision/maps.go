package vision

import "github.com/lanes/lanes/kernels/detect"

// Frame returns what [detect.Masks] and [detect.LabelMap] need to take a network's maps
// back to the image. Width and height are those of the tensor, as in [Options].
func (m Mapping) Frame(width, height int) detect.Frame {
	return detect.Frame{InputWidth: width, InputHeight: height, Source: m.Source, Content: m.Content}
}
