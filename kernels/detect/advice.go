package detect

import (
	"fmt"
	"slices"
	"strings"
)

func (y YOLO) wantedShape() string {
	shape := fmt.Sprintf("(N, %d)", y.values())
	if y.anchorsLast() {
		shape = fmt.Sprintf("(%d, N)", y.values())
	}
	if y.Layout == EndToEnd {
		return fmt.Sprintf("%s for %v with %d extra values", shape, y.Layout, y.Extra)
	}
	return fmt.Sprintf("%s for %v with %d classes and %d extra values", shape, y.Layout, y.Classes, y.Extra)
}

// advice names each plausible reading of a head whose shape y does not take.
func (y YOLO) advice(rows, cols int) string {
	// A reading that keeps the caller's counts is exact; the others need more anchors than values.
	var exact, own, foreign []string
	keepsLayout := false
	for _, r := range y.readings(rows, cols) {
		switch isOwn := r.Layout == y.Layout; {
		case r.given == r.values():
			exact, keepsLayout = append(exact, y.describe(r, "")), keepsLayout || isOwn
		case r.anchors < r.given || r.classes() < 1:
		case isOwn:
			own = append(own, y.describe(r, r.counts()))
		case !r.Transposed:
			foreign = append(foreign, y.describe(r, r.counts()))
		}
	}
	if len(exact) > 0 {
		foreign = nil
	}
	finished, certain := y.endToEndAdvice(rows, cols, len(exact) > 0)
	if keepsLayout || certain {
		own, foreign = nil, nil
	}
	if all := slices.Concat(finished, exact, own, foreign); len(all) > 0 {
		return ": " + strings.Join(all, "; or ")
	}
	return ""
}

// reading is a decoder of class probabilities, with the sizes that it would see in a head.
type reading struct {
	YOLO
	given, anchors int // given values for each anchor
}

// readings returns y with and without objectness, each both ways round.
func (y YOLO) readings(rows, cols int) (all []reading) {
	objectness := YOLOv5
	if y.Layout == YOLOX {
		objectness = YOLOX
	}
	for _, y.Layout = range [...]Layout{YOLOv8, objectness} {
		for _, y.Transposed = range [...]bool{false, true} {
			r := reading{y, cols, rows}
			if y.anchorsLast() {
				r.given, r.anchors = rows, cols
			}
			all = append(all, r)
		}
	}
	return all
}

// classes returns how many classes fit, if there are no extra values.
func (r reading) classes() int { return r.given - r.Layout.firstClass() }

// The extra values of the usual segmentation and pose models.
const maskValues, keypointValues = 32, 51

// counts lists the numbers of classes and extra values that fit.
func (r reading) counts() string {
	var fits []string
	room := r.classes()
	if room > r.Extra {
		fits = append(fits, sayClasses(room-r.Extra))
	}
	if room >= r.Classes {
		fits = append(fits, sayExtra(room-r.Classes))
	}
	for _, stock := range [...]struct{ classes, extra int }{{80, maskValues}, {1, keypointValues}} {
		if stock.classes+stock.extra == room && stock.classes != r.Classes && stock.extra != r.Extra {
			fits = append(fits, sayClasses(stock.classes)+" with "+sayExtra(stock.extra))
		}
	}
	if len(fits) == 0 {
		return sayClasses(room) + " with " + sayExtra(0)
	}
	return strings.Join(fits, ", or ")
}

func sayClasses(n int) string { return say(n, "class", "classes") }

func sayExtra(n int) string { return say(n, "extra value", "extra values") }

func say(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// describe says how r differs from y. Counts is empty if theirs are the same.
func (y YOLO) describe(r reading, counts string) string {
	var looks string
	switch {
	case r.Layout == y.Layout && r.Transposed == y.Transposed:
		return "it fits " + counts
	case r.Layout == y.Layout:
		looks = "it looks transposed"
	case r.Layout == YOLOv5:
		looks = "it looks like a YOLOv5 head (YOLOX, if its boxes are relative to their cells)"
	default:
		looks = fmt.Sprintf("it looks like a %v head", r.Layout)
	}
	if counts != "" {
		looks += ", and then fits " + counts
	}
	if r.Transposed != y.Transposed {
		looks += fmt.Sprintf(" (set Transposed to %t)", r.Transposed)
	}
	return looks
}

// mostDetections is the most rows that an end-to-end head usually has.
const mostDetections = 1000

// fitsGrid reports whether the feature maps of a YOLO can have n anchors: three of
// them have 21 cells for each of the coarsest, and four have 85.
func fitsGrid(n int) bool { return n%21 == 0 || n%85 == 0 }

// endToEndAdvice returns the reading as rows of detections, if that is plausible, and
// whether other counts of classes are then not. hasRival says that another reading is exact.
func (y YOLO) endToEndAdvice(rows, cols int, hasRival bool) (advice []string, certain bool) {
	n, extra, transposed := rows, cols-endToEndValues, false
	if rows == endToEndValues+y.Extra && cols > rows {
		n, extra, transposed = cols, y.Extra, true
	}
	usual := extra == y.Extra || slices.Contains([]int{0, 1, maskValues, keypointValues}, extra)
	switch {
	case extra < 0, n > mostDetections && (fitsGrid(n) || !usual):
		return nil, false
	case extra != y.Extra && (hasRival || extra > 0 && n < cols):
		return nil, false
	}
	var changes []string
	if y.Layout != EndToEnd {
		changes = append(changes, "Layout to EndToEnd")
	}
	if y.Extra != extra {
		changes = append(changes, fmt.Sprintf("Extra to %d", extra))
	}
	if y.Transposed != transposed {
		changes = append(changes, fmt.Sprintf("Transposed to %t", transposed))
	}
	text := "it looks like an end-to-end head, if each detection starts with x0, y0, x1, y1, score, class (set %s)"
	return []string{fmt.Sprintf(text, strings.Join(changes, " and "))}, usual && n <= mostDetections && !fitsGrid(n)
}

// gridAdvice is advice for a YOLOX head that has n anchors where the input has so many cells.
func (y YOLO) gridAdvice(n int, cells int64) string {
	if int64(n) == 3*cells {
		return ": with three to a cell, it looks like a YOLOv5 head"
	}
	rows, cols := n, y.values()
	if y.anchorsLast() {
		rows, cols = cols, rows
	}
	if advice, certain := y.endToEndAdvice(rows, cols, false); certain {
		return ": " + advice[0]
	}
	return ""
}
