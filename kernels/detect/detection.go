package detect

// Box is a rectangle in corner form.
type Box struct{ X0, Y0, X1, Y1 float32 }

// Detection is one object that a detector found.
type Detection struct {
	Box   Box
	Score float32
	// Anchor is the position in the head that it came from, where its mask
	// coefficients or keypoints are too. For [DETR] it is the query.
	Class, Anchor int
}

// Filter says which candidates become detections.
type Filter struct {
	// A candidate needs a score above Score, and is dropped if its IoU with a
	// better box that was kept is above IoU. Zero is a threshold like any other.
	Score, IoU float32
	// Limit is the most detections to return. 0: no limit.
	Limit int
	// Candidates is how many of the best candidates take part in suppression. 0: all.
	Candidates int
	// ClassAgnostic lets a box suppress those of other classes too.
	ClassAgnostic bool

	_ [0]func()
}

// DefaultFilter returns a score threshold of 0.25, an IoU threshold of 0.45 and a limit of 300.
func DefaultFilter() Filter { return Filter{Score: 0.25, IoU: 0.45, Limit: 300} }
