package main

import (
	"encoding/json"
	"fmt"
	"image"
	"io"
	"text/tabwriter"
	"time"

	"github.com/lanes/lanes/kernels/detect"
)

// report is what the program prints. Sizes and boxes are in pixels of the upright photo.
type report struct {
	Width      int      `json:"width"`
	Height     int      `json:"height"`
	Family     string   `json:"family"`
	Detections []object `json:"detections"`
	Stages     []stage  `json:"stages"`
}

type object struct {
	Class  int        `json:"class"`
	Name   string     `json:"name"`
	Score  float32    `json:"score"`
	Box    [4]float32 `json:"box"` // x0, y0, x1, y1
	Anchor int        `json:"anchor"`
}

type stage struct {
	Name         string  `json:"name"`
	Milliseconds float64 `json:"ms"`
}

func newReport(size image.Point, family string, found []detect.Detection, labels []string, stages []stage) report {
	objects := make([]object, len(found))
	for i, d := range found {
		objects[i] = object{d.Class, labels[d.Class], d.Score, [4]float32{d.Box.X0, d.Box.Y0, d.Box.X1, d.Box.Y1}, d.Anchor}
	}
	return report{size.X, size.Y, family, objects, stages}
}

func (r report) writeJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

func (r report) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%d×%d pixels, %s, %d found\n\n", r.Width, r.Height, r.Family, len(r.Detections))
	if len(r.Detections) > 0 {
		fmt.Fprintln(table, "class\tscore\tx0\ty0\tx1\ty1\t")
		for _, d := range r.Detections {
			fmt.Fprintf(table, "%s\t%.3f\t%.1f\t%.1f\t%.1f\t%.1f\t\n", d.Name, d.Score, d.Box[0], d.Box[1], d.Box[2], d.Box[3])
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "stage\tms\t")
	for _, s := range r.Stages {
		fmt.Fprintf(table, "%s\t%.2f\t\n", s.Name, s.Milliseconds)
	}
	return table.Flush()
}

// stopwatch times stages that follow one another.
type stopwatch struct {
	last   time.Time
	stages []stage
}

func newStopwatch() *stopwatch { return &stopwatch{last: time.Now()} }

// lap ends a stage.
func (s *stopwatch) lap(name string) {
	now := time.Now()
	s.stages, s.last = append(s.stages, stage{name, float64(now.Sub(s.last).Microseconds()) / 1000}), now
}
