package main

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/lanes/lanes/bench/internal/workload"
	"github.com/lanes/lanes/kernels/vision"
)

// photoRows take RGB bytes to planar floats from 0 to 1.
func photoRows() []workload.Workload {
	small, video, phone := image.Pt(640, 480), image.Pt(1920, 1080), image.Pt(4032, 3024)
	crop := func(r vision.Resampling, o vision.Orientation) vision.Options {
		return vision.Options{Height: 224, Width: 224, Fit: vision.CenterCrop, ShortSide: 256, Resampling: r, Orientation: o}
	}
	stretch := func(r vision.Resampling, width, height int) vision.Options {
		return vision.Options{Height: height, Width: width, Fit: vision.Stretch, Resampling: r}
	}
	return []workload.Workload{
		resizeRow("smooth linear, centre crop", small, crop(vision.SmoothLinear, 0)),
		resizeRow("smooth cubic, centre crop", small, crop(vision.SmoothCubic, 0)),
		resizeRow("smooth linear, centre crop, turned", phone, crop(vision.SmoothLinear, vision.TurnClockwise)),
		resizeRow("smooth linear", video, stretch(vision.SmoothLinear, 640, 360)),
		resizeRow("smooth cubic", video, stretch(vision.SmoothCubic, 384, 384)),
		resizeRow("smooth cubic", small, stretch(vision.SmoothCubic, 1024, 768)),
		resizeRow("nearest", video, stretch(vision.Nearest, 640, 360)),
		resizeRow("area", video, stretch(vision.Area, 640, 360)),
		resizeRow("area", video, stretch(vision.Area, 960, 540)),
		resizeRow("area", video, stretch(vision.Area, 416, 416)),
		warpRow("affine warp of a face", video, image.Pt(112, 112), vision.Transform{{0.45, 0.12, -430}, {-0.12, 0.45, -60}, {0, 0, 1}}),
		warpRow("affine warp of a person", video, image.Pt(192, 256), vision.Transform{{0.4, 0, -300}, {0, 0.4, -80}, {0, 0, 1}}),
		warpRow("perspective warp of a line", video, image.Pt(320, 48), vision.Transform{{0.7, 0.05, -420}, {-0.06, 0.8, -300}, {1e-4, 5e-5, 1}}),
		warpRow("perspective warp of a page", video, image.Pt(640, 640), vision.Transform{{0.9, 0.1, -500}, {-0.05, 1, -60}, {1e-4, 1e-4, 1}}),
	}
}

func resizeRow(name string, size image.Point, o vision.Options) workload.Workload {
	return photoRow(name, size, o, func(job *workload.Job, dst []float32, frame *vision.Packed, o vision.Options) {
		job.Operator = "resize_photo"
		job.Options["resampling"], job.Options["short_side"], job.Options["orientation"] = float64(o.Resampling), float64(o.ShortSide), float64(o.Orientation)
		job.Call = func() error {
			_, err := vision.Letterbox(dst, frame, o)
			return err
		}
		if o.Resampling == vision.Nearest {
			job.Unread = len(frame.Pix) - 3*frame.Width*o.Height
		}
	})
}

func warpRow(name string, size, to image.Point, t vision.Transform) workload.Workload {
	return photoRow(name, size, vision.Options{Height: to.Y, Width: to.X}, func(job *workload.Job, dst []float32, frame *vision.Packed, o vision.Options) {
		job.Operator, job.Inputs = "warp_photo", append(job.Inputs, workload.Of(slices.Concat(t[0][:], t[1][:], t[2][:]), 3, 3))
		job.Call = func() error { return vision.Warp(dst, frame, t, o) }
		job.Unread = len(frame.Pix) - len(dst)
	})
}

// photoRow has complete give the job its operator and its call.
func photoRow(name string, size image.Point, o vision.Options, complete func(*workload.Job, []float32, *vision.Packed, vision.Options)) workload.Workload {
	o.Std = [3]float32{255, 255, 255}
	return workload.Workload{
		Name: fmt.Sprintf("%s, %d×%d to %d×%d", name, size.X, size.Y, o.Width, o.Height), Target: 1.5,
		Build: func() workload.Job {
			frame, out := waves(size), blank[float32](3, o.Height, o.Width)
			job := workload.Job{
				Inputs:  []workload.Array{workload.Of(frame.Pix, size.Y, size.X, 3)},
				Options: workload.Options{"width": float64(o.Width), "height": float64(o.Height)},
				Results: workload.Fixed(out), Tolerance: 1.5 / 255,
			}
			complete(&job, workload.Values[float32](out), frame, o)
			return job
		},
	}
}

// waves has gentle slopes, since OpenCV's warps round each place to a 32nd of a pixel. No time depends on the levels.
func waves(size image.Point) *vision.Packed {
	frame := &vision.Packed{Pix: make([]uint8, 3*size.X*size.Y), Width: size.X, Height: size.Y}
	for i := range frame.Pix {
		x, y, c := float64(i/3%size.X), float64(i/3/size.X), float64(i%3)
		frame.Pix[i] = uint8(128 + 60*math.Sin(x/9+c) + 60*math.Sin(y/7-c))
	}
	return frame
}
