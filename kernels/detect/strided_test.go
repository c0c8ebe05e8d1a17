package detect_test

import (
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

func TestLargeStridedInputsAreReadInParts(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under an emulator")
	}
	testkit.UseWorkers(t, 1)
	const images, n, cols = 8, 1001, 64
	r := testkit.Rand(1)
	floats := func(shape ...int) tensor.View[float32] {
		return tensor.Of(make([]float32, tensor.Scalar(0).Expand(shape...).Len()), shape...)
	}
	packed, strided := tensor.Of(randomOf(images*n*cols, r.Float32), images, n, cols), floats(images, cols, n).Transpose(0, 2, 1)
	testkit.Must(t, tensor.Copy(strided, packed))
	anchors, overlaps := tensor.Of(randomBoxes(r, n, 30), n, 4), floats(images, n)
	truth := detect.Truth{Boxes: anchors.Slice(0, 0, images).Unsqueeze(1), Labels: tensor.Of(make([]int32, images), images, 1)}
	matches := tensor.Of(randomOf(images*n, func() int32 { return max(-1, r.Int32N(20)-19) }), images, n)
	encoder, boxes := detect.DefaultSSDEncoder(), floats(images, n, 4)
	encoder.Coder.CornerAnchors = true

	type view = tensor.View[float32]
	for name, call := range map[string]func(ids tensor.View[int32], values, x view) error{
		"DecodeClasses": func(ids tensor.View[int32], values, x view) error {
			return detect.DecodeClasses(ids, values, x, 2, 0.98)
		},
		"DecodeClasses along the first axis": func(ids tensor.View[int32], values, x view) error {
			return detect.DecodeClasses(ids, values, x.Transpose(2, 0, 1), 0, 0.98)
		},
		"Match": func(ids tensor.View[int32], _, x view) error {
			return detect.Match(ids, x, detect.DefaultMatcher(detect.Maximum))
		},
		"OHEMSampler": func(_ tensor.View[int32], values, x view) error {
			return detect.DefaultOHEMSampler().Sample(values, matches, overlaps, x)
		},
		"SSDEncoder": func(ids tensor.View[int32], _, x view) error {
			return encoder.Encode(detect.SSDTargets{Labels: ids, Boxes: boxes}, anchors, truth, x)
		},
	} {
		wantIDs, wantValues := tensor.Of(make([]int32, images*n), images, n), floats(images, n)
		ids, values := tensor.Of(make([]int32, images*n), images, n), floats(images, n)
		testkit.Must(t, call(wantIDs, wantValues, packed))
		testkit.ScratchWithin(t, name, 512<<10, func() error { return call(ids, values, strided) })
		testkit.Equal(t, name, ids.Data(), wantIDs.Data())
		testkit.Equal(t, name, values.Data(), wantValues.Data())
		testkit.NoAllocations(t, name, func() error { return call(ids, values, strided) })
	}
}
