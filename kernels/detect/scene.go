package detect

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/check"
	"github.com/lanes/lanes/internal/flat"
	"github.com/lanes/lanes/kernels/tensor"
)

// Scene makes a graph of each image's boxes, for predicting the relations between them.
type Scene struct {
	// Height and Width, the size of the images, divide the coordinates. They must be above 0.
	Height, Width float32
	// Area adds the area of a node's box as a fifth column.
	Area bool

	_ [0]func()
}

// DefaultScene returns a Scene with Area.
func DefaultScene(height, width float32) Scene {
	return Scene{Height: height, Width: width, Area: true}
}

// Graph is the graphs of a batch, one after another, with nodes numbered throughout.
type Graph struct {
	// For each node: its box, with or without its area; its features; its label; and a class logit of 0.
	Boxes, Features []float32
	Labels          []int32
	Logits          []float32
	// For each edge: its two ends, its image, and the box that encloses both ends.
	Sources, Destinations, Images []int32
	EdgeBoxes                     []float32
	// For each image: how many nodes and edges it has.
	Nodes, Edges []int

	_ [0]func()
}

// Build replaces the contents of dst, reusing its slices, with the graph of truth and
// of features (B,M,F), which may be absent. No input may share memory with those slices.
//
// A box is a node if its four divided coordinates add up to more than 0, which drops
// padding, zero and NaN boxes; labels have no say. The n nodes of an image get n(n−1)
// edges: each (i,j) with i < j, by i and then by j, and then the same with ends swapped.
func (s Scene) Build(dst *Graph, truth Truth, features tensor.View[float32]) error {
	c := begin("detect.Scene.Build")
	defer c.release()
	boxes, labels, batch, m := truth.arguments(&c)
	extra := optionalInput(&c, "features", features)
	width := extra.last(0)
	extra.is(&c, batch.with(m, width))
	c.note(check.Float(c.fn, "Width", s.Width, s.Width > 0, "more than 0"), check.Float(c.fn, "Height", s.Height, s.Height > 0, "more than 0"))
	if dst == nil {
		c.note(check.Errorf(check.ErrArgument, c.fn, "dst is nil, want a Graph"))
	}
	if c.note(checkGraphSize(c.fn, "images", int64(batch.size()))); c.err != nil {
		return c.err
	}
	for _, room := range [...][]float32{dst.Boxes, dst.Features, dst.Logits, dst.EdgeBoxes} {
		apartFromRoom(&c, room, &boxes, &extra)
	}
	for _, room := range [...][]int32{dst.Labels, dst.Sources, dst.Destinations, dst.Images} {
		apartFromRoom(&c, room, &labels)
	}
	all, ids, values := boxes.read(&c), labels.read(&c), extra.read(&c)
	nodes, numbers := borrow[float32](&c.arena, min(4*m, len(all))), borrow[int32](&c.arena, min(m, len(ids)))
	size := int64(0)
	for image := 0; image < batch.size() && c.err == nil; image++ {
		n := int64(len(s.findNodes(nodes, numbers, ofImage(all, image, 4*m))))
		size += n * n
		c.note(checkGraphSize(c.fn, "nodes and edges", size))
	}
	if c.err != nil {
		return c.err
	}

	dst.reset()
	for image := range batch.size() {
		found, first := s.findNodes(nodes, numbers, ofImage(all, image, 4*m)), len(dst.Labels)
		for i, number := range found {
			box, at := boxAt(nodes, i), image*m+int(number)
			if dst.Boxes = append(dst.Boxes, box[:]...); s.Area {
				dst.Boxes = append(dst.Boxes, (box[2]-box[0])*(box[3]-box[1]))
			}
			dst.Features = append(dst.Features, values[at*width:][:width]...)
			dst.Labels, dst.Logits = append(dst.Labels, ids[at]), append(dst.Logits, 0)
		}
		dst.connect(c.level, nodes[:4*len(found)], int32(first), int32(image))
	}
	return nil
}

// checkGraphSize refuses what would take gigabytes: edges grow with the square of the input.
func checkGraphSize(fn, what string, n int64) error {
	const most = min(1<<26, maxCount/4)
	if n > most {
		return check.Errorf(check.ErrShape, fn, "the graph would have %d %s or more, want at most %d", n, what, most)
	}
	return nil
}

func apartFromRoom[T tensor.Element](c *call, room []T, inputs ...*argument[T]) {
	out := named("dst", tensor.Of(room[:cap(room)], cap(room)))
	apart(c, &out, inputs...)
}

// findNodes puts the divided boxes that are nodes in nodes, and returns their numbers, which it puts in room.
func (s Scene) findNodes(nodes []float32, room []int32, boxes []float32) []int32 {
	found := room[:0]
	for i := range len(boxes) / 4 {
		b := boxAt(boxes, i)
		x0, y0, x1, y1 := float32(b[0]/s.Width), float32(b[1]/s.Height), float32(b[2]/s.Width), float32(b[3]/s.Height)
		if x0+y0+x1+y1 > 0 {
			*boxAt(nodes, len(found)) = [4]float32{x0, y0, x1, y1}
			found = append(found, int32(i))
		}
	}
	return found
}

func (g *Graph) reset() {
	*g = Graph{
		Boxes: g.Boxes[:0], Features: g.Features[:0], Labels: g.Labels[:0], Logits: g.Logits[:0],
		Sources: g.Sources[:0], Destinations: g.Destinations[:0], Images: g.Images[:0], EdgeBoxes: g.EdgeBoxes[:0],
		Nodes: g.Nodes[:0], Edges: g.Edges[:0],
	}
}

// connect adds the edges of one image, whose nodes are numbered from first.
func (g *Graph) connect(level dispatch.Level, nodes []float32, first, image int32) {
	n := len(nodes) / 4
	half := n * (n - 1) / 2
	g.Nodes, g.Edges = append(g.Nodes, n), append(g.Edges, 2*half)
	sources, destinations, enclosing := extend(&g.Sources, 2*half), extend(&g.Destinations, 2*half), extend(&g.EdgeBoxes, 8*half)
	dispatch.Fill(level, extend(&g.Images, 2*half), image)
	edge := 0
	for i := range n - 1 {
		// To enclose this box too, the others' corners are clipped outwards.
		box, others := boxAt(nodes, i), nodes[4*(i+1):]
		lo, hi := [4]float32{-infinity, -infinity, box[2], box[3]}, [4]float32{box[0], box[1], infinity, infinity}
		flat.ClipColumns(level, enclosing[4*edge:][:len(others)], others, lo[:], hi[:])
		for j := i + 1; j < n; j++ {
			sources[edge], destinations[edge] = first+int32(i), first+int32(j)
			edge++
		}
	}
	copy(sources[half:], destinations[:half])
	copy(destinations[half:], sources[:half])
	copy(enclosing[4*half:], enclosing[:4*half])
}

// extend lengthens a slice by n elements, and returns them.
func extend[T tensor.Element](s *[]T, n int) []T {
	at := len(*s)
	*s = slices.Grow(*s, n)[:at+n]
	return (*s)[at:]
}
