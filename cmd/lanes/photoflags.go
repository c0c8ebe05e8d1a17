package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lanes/lanes/kernels/vision"
)

// photoFlags says how a photo becomes an input.
type photoFlags struct {
	fit           vision.Fit
	shortSide     int
	resampling    vision.Resampling
	order         vision.ChannelOrder
	fill          uint8
	scale         float64
	mean, std     [3]float64
	width, height int // 0: not given

	given []string // the flags on the command line
	used  bool     // whether an input was a photo
}

func (p *photoFlags) declare(flags *flag.FlagSet) {
	p.fill, p.scale, p.std = 114, 1.0/255, [3]float64{1, 1, 1}
	add := func(name, usage string, set func(string) error) {
		flags.Func(name, usage, func(value string) error {
			p.given = append(p.given, name)
			return set(value)
		})
	}
	add("fit", "`how` a photo fills the input: center or top-left, which keep all of it, center-crop, which keeps its middle, or stretch (default center)",
		choose(&p.fit, map[string]vision.Fit{"center": vision.Center, "top-left": vision.TopLeft, "stretch": vision.Stretch, "center-crop": vision.CenterCrop}))
	add("short-side", "the `pixels` that center-crop scales a photo's short side to (default: just enough to cover the input)", p.setShortSide)
	add("resample", "`how` a photo is resized: linear or area as by OpenCV; smooth-linear, smooth-cubic or nearest as by Pillow and torchvision (default linear)",
		choose(&p.resampling, map[string]vision.Resampling{
			"linear": vision.Linear, "smooth-linear": vision.SmoothLinear, "smooth-cubic": vision.SmoothCubic, "nearest": vision.Nearest, "area": vision.Area,
		}))
	add("order", "the `order` of the input's channels: rgb or bgr (default rgb)",
		choose(&p.order, map[string]vision.ChannelOrder{"rgb": vision.RGB, "bgr": vision.BGR}))
	add("fill", "the grey `level` around a photo (default 114)", p.setFill)
	add("scale", "a `number` or a fraction that multiplies a photo's levels (default 1/255)", p.setScale)
	add("mean", "the `numbers` to subtract then: one, or one for each channel, as in 0.485,0.456,0.406 (default 0)",
		func(text string) error { return parseChannels(&p.mean, text) })
	add("std", "the `numbers` to divide by last, as in 0.229,0.224,0.225 (default 1)", p.setStd)
	add("size", "the input's `WIDTHxHEIGHT` for a photo, where the model leaves it open (default: the photo's, rounded up to multiples of 32)", p.setSize)
}

// checkUsed keeps anyone from believing that these flags change a .npy file.
func (p *photoFlags) checkUsed() error {
	if len(p.given) > 0 && !p.used {
		return usagef("-%s is for photos, and no input is one", p.given[0])
	}
	return nil
}

func choose[T ~int](dst *T, choices map[string]T) func(string) error {
	return func(text string) error {
		choice, known := choices[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("want one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		*dst = choice
		return nil
	}
}

func (p *photoFlags) setFill(text string) error {
	level, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return errors.New("want a whole number from 0 to 255")
	}
	p.fill = uint8(level)
	return nil
}

func (p *photoFlags) setShortSide(text string) (err error) {
	if p.shortSide, err = strconv.Atoi(text); err != nil || p.shortSide < 1 {
		return errors.New("want a whole number above 0")
	}
	return nil
}

func (p *photoFlags) setScale(text string) (err error) {
	if p.scale, err = parseNumber(text); err == nil && p.scale == 0 {
		return errors.New("want a number that is not 0")
	}
	return err
}

func (p *photoFlags) setStd(text string) error {
	err := parseChannels(&p.std, text)
	if err == nil && slices.Contains(p.std[:], 0) {
		return errors.New("want numbers that are not 0")
	}
	return err
}

func (p *photoFlags) setSize(text string) error {
	sides, err := parseSizes(text)
	if err != nil || len(sides) > 2 || slices.Contains(sides, 0) {
		return errors.New("want a width and a height, such as 640x480, or one side for both")
	}
	p.width, p.height = sides[0], sides[len(sides)-1]
	return nil
}

func parseChannels(dst *[3]float64, text string) (err error) {
	fields := strings.Split(text, ",")
	if len(fields) != 1 && len(fields) != len(dst) {
		return errors.New("want one number, or three with commas between them")
	}
	for i := range dst {
		if dst[i], err = parseNumber(fields[i%len(fields)]); err != nil {
			return err
		}
	}
	return nil
}

func parseNumber(text string) (float64, error) {
	above, below, isFraction := strings.Cut(strings.TrimSpace(text), "/")
	if !isFraction {
		below = "1"
	}
	a, errAbove := strconv.ParseFloat(above, 64)
	b, errBelow := strconv.ParseFloat(below, 64)
	if errAbove != nil || errBelow != nil || math.IsNaN(a/b) || math.IsInf(a/b, 0) {
		return 0, errors.New("want a number such as 0.5, or a fraction such as 1/255")
	}
	return a / b, nil
}

// parseSizes reads 1x3x224x224, or the same as the command prints it.
func parseSizes(text string) ([]int, error) {
	var sizes []int
	for field := range strings.SplitSeq(strings.NewReplacer("x", ",", "X", ",", "×", ",").Replace(strings.Trim(text, "[]")), ",") {
		size, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || size < 0 {
			return nil, errors.New("want sizes such as 1x3x224x224")
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}
