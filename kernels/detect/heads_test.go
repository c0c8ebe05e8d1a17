package detect_test

import (
	"encoding/json"
	"image"
	"math"
	"os"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
	"github.com/lanes/lanes/kernels"
	"github.com/lanes/lanes/kernels/detect"
	"github.com/lanes/lanes/kernels/tensor"
)

type array struct {
	Shape []int
	Data  []float32
}

func (a array) view() floats { return tensor.Of(a.Data, a.Shape...) }

// heads is what testdata/make_heads.py writes.
type heads struct {
	DETR []struct {
		Decoder       detect.DETR
		Logits, Boxes array
		Classes       []int32
		Scores, Found []float64
	}
	Masks []struct {
		Frame                    detect.Frame
		Prototypes, Coefficients array
		Boxes                    []float32
		Want                     string
	}
	LabelMaps []struct {
		Frame  detect.Frame
		Logits array
		Want   string
	}
	Overlaps []struct {
		A, B array
		Want map[string][]float64
	}
	AnchorCenters []float64
}

func withHeads(t *testing.T, test func(t *testing.T, g *heads)) {
	var g heads
	text, err := os.ReadFile("testdata/heads.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &g))
	if min(len(g.DETR), len(g.Masks), len(g.LabelMaps), len(g.Overlaps)) == 0 {
		t.Fatal("cases are missing")
	}
	testkit.EachLevel(t, func(t *testing.T) { test(t, &g) })
}

// checkPicture compares labels with a letter for each, from "a" for 0. A "?" stands for a near tie.
func checkPicture(t *testing.T, got []int32, letters string) {
	t.Helper()
	want := make([]int32, len(letters))
	for i, letter := range letters {
		if want[i] = letter - 'a'; letter == '?' {
			want[i] = got[i]
		}
	}
	testkit.Equal(t, "pixels", got, want)
}

// painted returns each mask over all of bounds, with 1 for 255.
func painted(t *testing.T, masks []image.Alpha, bounds image.Rectangle) (pixels []int32) {
	t.Helper()
	for _, mask := range masks {
		for i := range bounds.Dx() * bounds.Dy() {
			alpha := mask.AlphaAt(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx()).A
			if alpha != 0 && alpha != 255 {
				t.Fatalf("a mask has the value %d", alpha)
			}
			pixels = append(pixels, int32(alpha/255))
		}
	}
	return pixels
}

func TestDETRAgainstTransformers(t *testing.T) {
	withHeads(t, func(t *testing.T, g *heads) {
		for _, c := range g.DETR {
			found, err := c.Decoder.Decode(nil, c.Logits.view(), c.Boxes.view())
			testkit.Must(t, err)
			got := tabulate(found)
			testkit.Equal(t, "classes", got.classes, c.Classes)
			testkit.Near(t, "scores", got.scores, c.Scores, 3e-7, 0)
			testkit.Near(t, "boxes", got.boxes, c.Found, 1e-8, 0)
		}
	})
}

func TestMasksAgainstUltralytics(t *testing.T) {
	withHeads(t, func(t *testing.T, g *heads) {
		for _, c := range g.Masks {
			found := make([]detect.Detection, len(c.Boxes)/4)
			for i := range found {
				box := c.Boxes[4*i:]
				found[i] = detect.Detection{Box: detect.Box{X0: box[0], Y0: box[1], X1: box[2], Y1: box[3]}, Anchor: i}
			}
			masks, err := detect.Masks(nil, found, c.Coefficients.view(), c.Prototypes.view(), c.Frame)
			testkit.Must(t, err)
			checkPicture(t, painted(t, masks, c.Frame.Source), c.Want)
		}
	})
}

func TestLabelMapAgainstPyTorch(t *testing.T) {
	withHeads(t, func(t *testing.T, g *heads) {
		for _, c := range g.LabelMaps {
			labels := room[int32](c.Frame.Source.Dy(), c.Frame.Source.Dx())
			testkit.Must(t, detect.LabelMap(labels, c.Logits.view(), c.Frame))
			checkPicture(t, labels.Data(), c.Want)
		}
	})
}

var measures = map[string]func(dst, a, b floats) error{"GIoU": detect.GIoU, "DIoU": detect.DIoU, "CIoU": detect.CIoU}

func TestMeasuresAgainstTorchvision(t *testing.T) {
	withHeads(t, func(t *testing.T, g *heads) {
		for _, c := range g.Overlaps {
			for name, measure := range measures {
				got := room[float32](c.A.Shape[0], c.B.Shape[0])
				testkit.Must(t, measure(got, c.A.view(), c.B.view()))
				testkit.Near(t, name, got.Data(), c.Want[name], 5e-7, 0)
			}
		}
	})
}

func TestOblongCellsAgainstTorchvision(t *testing.T) {
	withHeads(t, func(t *testing.T, g *heads) {
		for _, steps := range [][3]float64{{0, 20, 30}, {20, 0, 30}, {30, 20, 0}} {
			layer := detect.DefaultAnchorLayer(3, 5, steps[0], 10, 20)
			layer.StepX, layer.StepY = steps[1], steps[2]
			anchors, err := detect.Anchors(nil, layer)
			testkit.Must(t, err)
			testkit.Near(t, "centres", elements(t, boxList(anchors...).Slice(1, 0, 2)), g.AnchorCenters, 2e-5, 0)
		}
	})
}

func TestBadStepsAreNamed(t *testing.T) {
	for name, steps := range map[string][3]float64{"Step is 0": {0, 8, 0}, "StepX is -1": {8, -1, 0}, "StepY is +Inf": {8, 0, math.Inf(1)}} {
		layer := detect.DefaultAnchorLayer(3, 5, steps[0], 10, 20)
		layer.StepX, layer.StepY = steps[1], steps[2]
		testkit.Refused(t, errorOf(detect.Anchors(nil, layer)), kernels.ErrArgument, name)
	}
}
