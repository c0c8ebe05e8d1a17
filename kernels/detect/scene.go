package detect

import (
	"slices"

	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/algo/flat"
	"github.com/lanes/lanes/internal/ground/check"
	"github.com/lanes/lanes/internal/operand"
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
	const fn = "detect.Scene.Build"
	batch, m, width := operand.BatchOf(truth.Boxes, 2), truth.Boxes.Size(-2), features.Size(-1)
	if err := check.First(
		truth.check(fn),
		operand.OptionalInput(fn, "features", features, batch.Of(m, width)...),
		check.Float(fn, "Width", s.Width, s.Width > 0, "more than 0"),
		check.Float(fn, "Height", s.Height, s.Height > 0, "more than 0"),
		dst.check(fn, truth, features),
		checkGraphSize(fn, "images", int64(batch.Len())),
	); err != nil {
		return err
	}
	level := dispatch.Active()
	boxes, labels, values := operand.Read(level, truth.Boxes), operand.Read(level, truth.Labels), operand.Read(level, features)
	defer boxes.Release()
	defer labels.Release()
	defer values.Release()
	var a arena
	defer a.release()
	nodes, numbers := borrow[float32](&a, min(4*m, len(boxes.Data))), borrow[int32](&a, min(m, len(labels.Data)))
	size, total := int64(0), 0
	for image := range batch.Len() {
		n := int64(len(s.findNodes(nodes, numbers, ofImage(boxes.Data, image, 4*m))))
		size, total = size+n*n, total+int(n)
		if err := checkGraphSize(fn, "nodes and edges", size); err != nil {
			return err
		}
	}

	dst.reset(batch.Len(), total, int(size)-total, s.boxWidth(), width)
	for image := range batch.Len() {
		found, first := s.findNodes(nodes, numbers, ofImage(boxes.Data, image, 4*m)), len(dst.Labels)
		for i, number := range found {
			box, at := boxAt(nodes, i), image*m+int(number)
			if dst.Boxes = append(dst.Boxes, box[:]...); s.Area {
				dst.Boxes = append(dst.Boxes, (box[2]-box[0])*(box[3]-box[1]))
			}
			dst.Features = append(dst.Features, values.Data[at*width:][:width]...)
			dst.Labels, dst.Logits = append(dst.Labels, labels.Data[at]), append(dst.Logits, 0)
		}
		dst.connect(level, nodes[:4*len(found)], int32(first), int32(image))
	}
	return nil
}

func (s Scene) boxWidth() int {
	if s.Area {
		return 5
	}
	return 4
}

// checkGraphSize refuses what would take gigabytes: edges grow with the square of the input.
func checkGraphSize(fn, what string, n int64) error {
	const most = min(1<<26, maxCount/4)
	if n > most {
		return check.Errorf(check.ErrShape, fn, "the graph would have %d %s or more, want at most %d", n, what, most)
	}
	return nil
}

// check checks that g is there, and that no input lies in the room of its slices.
func (g *Graph) check(fn string, truth Truth, features tensor.View[float32]) (err error) {
	if g == nil {
		return check.Errorf(check.ErrArgument, fn, "dst is nil, want a Graph")
	}
	for _, s := range [...][]float32{g.Boxes, g.Features, g.Logits, g.EdgeBoxes} {
		room := tensor.Of(s[:cap(s)], cap(s))
		err = check.First(err, operand.Apart(fn, "dst", room, "truth.Boxes", truth.Boxes), operand.Apart(fn, "dst", room, "features", features))
	}
	for _, s := range [...][]int32{g.Labels, g.Sources, g.Destinations, g.Images} {
		err = check.First(err, operand.Apart(fn, "dst", tensor.Of(s[:cap(s)], cap(s)), "truth.Labels", truth.Labels))
	}
	return err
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

// reset empties g, and makes all the room that it will need at once.
func (g *Graph) reset(images, nodes, edges, boxWidth, features int) {
	*g = Graph{
		Boxes: slices.Grow(g.Boxes[:0], nodes*boxWidth), Features: slices.Grow(g.Features[:0], nodes*features),
		Labels: slices.Grow(g.Labels[:0], nodes), Logits: slices.Grow(g.Logits[:0], nodes),
		Sources: slices.Grow(g.Sources[:0], edges), Destinations: slices.Grow(g.Destinations[:0], edges),
		Images: slices.Grow(g.Images[:0], edges), EdgeBoxes: slices.Grow(g.EdgeBoxes[:0], 4*edges),
		Nodes: slices.Grow(g.Nodes[:0], images), Edges: slices.Grow(g.Edges[:0], images),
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

// extend lengthens a slice by n elements, for which it has room, and returns them.
func extend[T tensor.Element](s *[]T, n int) []T {
	at := len(*s)
	*s = (*s)[:at+n]
	return (*s)[at:]
}
