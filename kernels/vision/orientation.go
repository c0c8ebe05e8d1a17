package vision

import "image"

// Orientation is EXIF's tag of that name, from 1 to 8: what turns the stored pixels into the upright picture.
type Orientation int

// The orientations. Zero counts as Upright.
const (
	Upright              Orientation = iota + 1
	FlipLeftRight                    // mirror it
	Turn180                          // it is upside down
	FlipTopBottom                    // mirror it
	Transpose                        // mirror it in the diagonal from the top left
	TurnClockwise                    // by a quarter: a phone was held upright
	Transverse                       // mirror it in the diagonal from the top right
	TurnCounterclockwise             // by a quarter
)

// turn sets a picture upright: mirror it, then swap its axes.
type turn struct{ mirrorX, mirrorY, swap bool }

var turns = [...]turn{
	FlipLeftRight:        {true, false, false},
	Turn180:              {true, true, false},
	FlipTopBottom:        {false, true, false},
	Transpose:            {false, false, true},
	TurnClockwise:        {false, true, true},
	Transverse:           {true, true, true},
	TurnCounterclockwise: {true, false, true},
}

// Bounds returns the bounds of the upright picture, given those of the stored one. They start at the same point.
func (o Orientation) Bounds(stored image.Rectangle) image.Rectangle {
	if o >= Transpose && o <= TurnCounterclockwise {
		stored.Max = stored.Min.Add(image.Pt(stored.Dy(), stored.Dx()))
	}
	return stored
}

// axes returns how the stored x and y reach the part of the content that lies in the tensor.
func (t turn) axes(m Mapping, visible image.Rectangle) (across, down axis) {
	skip := visible.Min.Sub(m.Content.Min)
	across = axis{source: m.Source.Dx(), resized: m.Content.Dx(), skip: skip.X, count: visible.Dx()}
	down = axis{source: m.Source.Dy(), resized: m.Content.Dy(), skip: skip.Y, count: visible.Dy()}
	if t.swap {
		across, down = down, across
	}
	across.mirrored, down.mirrored = t.mirrorX, t.mirrorY
	return across, down
}

// toStored returns the transform from the upright picture to the stored pixels, which it counts from 0.
func (t turn) toStored(stored image.Rectangle) Transform {
	m := shift(-float64(stored.Min.X), -float64(stored.Min.Y))
	if t.swap {
		m[0], m[1] = m[1], m[0]
	}
	if t.mirrorX {
		m[0] = [3]float64{-m[0][0], -m[0][1], float64(stored.Dx()-1) - m[0][2]}
	}
	if t.mirrorY {
		m[1] = [3]float64{-m[1][0], -m[1][1], float64(stored.Dy()-1) - m[1][2]}
	}
	return m
}
