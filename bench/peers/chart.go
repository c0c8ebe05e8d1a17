package main

import (
	"cmp"
	"fmt"
	"image/color"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	aheadColour  = color.RGBA{0x1f, 0x6f, 0xb4, 0xff}
	behindColour = color.RGBA{0xd9, 0x5f, 0x02, 0xff}
)

// drawChart draws the ratios on one thread, as SVG.
func (r report) drawChart(path string) error {
	rows := r.Runs[0].raced()
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.Ratio, b.Ratio) })

	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	p := plot.New()
	p.Title.Text = fmt.Sprintf("lanes against the fastest peer on one thread: geometric mean %s", formatRatio(r.Runs[0].GeometricMean))
	p.Title.TextStyle.Font.Size, p.Title.Padding = 14, 12
	p.X.Label.Text = "the peer's time over ours, on a logarithmic scale\n" + r.Machine
	p.X.Label.TextStyle.Font.Size, p.X.Label.Padding = 10, 8

	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = nil, color.Gray{0xe4}
	p.Add(grid, ratioBars{rows, p.Y.Tick.Label})

	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
	}
	p.NominalY(names...)
	p.Y.Min, p.Y.Max = -0.7, float64(len(rows))-0.3

	const roomForLabels = 3.5
	p.X.Min, p.X.Max = min(0.9, 0.9*rows[0].Ratio), roomForLabels*max(1, rows[len(rows)-1].Ratio)
	var ticks plot.ConstantTicks
	for _, at := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200} {
		if at >= p.X.Min && at <= p.X.Max {
			ticks = append(ticks, plot.Tick{Value: at, Label: fmt.Sprintf("%g×", at)})
		}
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
	return saveSVG(p, 720, vg.Length(120+18*len(rows)), path)
}

func saveSVG(p *plot.Plot, width, height vg.Length, path string) error {
	const margin = 12
	canvas := vgsvg.New(width, height)
	page := draw.New(canvas)
	page.SetColor(color.White) // for viewers with a dark theme
	page.Fill(page.Path())
	p.Draw(draw.Crop(page, margin, -margin, margin, -margin))

	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Few readers have Liberation Sans, and Arial has the same widths.
	portable := strings.ReplaceAll(svg.String(), "Liberation Sans", "Liberation Sans, Arial, sans-serif")
	return os.WriteFile(path, []byte(portable), 0o644)
}

// ratioBars draws bars that start at 1, where a plotter.BarChart would start at 0.
type ratioBars struct {
	rows  []row
	label draw.TextStyle
}

// Plot implements plot.Plotter.
func (b ratioBars) Plot(c draw.Canvas, p *plot.Plot) {
	const halfHeight, gap, lift = 6, 4, 1.5
	x, y := p.Transforms(&c)
	b.label.XAlign, b.label.YAlign = draw.XLeft, draw.YCenter
	for i, row := range b.rows {
		colour, from, to, middle := aheadColour, x(1), x(row.Ratio), y(float64(i))
		if row.Ratio < 1 {
			colour = behindColour
		}
		top, bottom := middle+halfHeight, middle-halfHeight
		c.FillPolygon(colour, []vg.Point{{X: from, Y: bottom}, {X: to, Y: bottom}, {X: to, Y: top}, {X: from, Y: top}})
		c.FillText(b.label, vg.Point{X: max(from, to) + gap, Y: middle + lift}, formatRatio(row.Ratio)+" "+row.fastestPeer().Library)
	}
	c.StrokeLine2(p.X.LineStyle, x(1), c.Min.Y, x(1), c.Max.Y)
}
