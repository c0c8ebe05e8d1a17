package schedule

import (
	"slices"

	"github.com/lanes/lanes/graph/internal/ir"
	"github.com/lanes/lanes/internal/algo/sliding"
	"github.com/lanes/lanes/internal/ground/tuning"
)

// The axes of images.
const (
	channelAxis = 1
	rowAxis     = 2
	columnAxis  = 3
)

// A chain is steps of which each reads the images of the one before, and nothing else does. It takes a band
// of rows through all of them, so those images are never whole in memory, and their bands stay in the cache.
type chain struct {
	links   []link
	shares  int // of the rows of an image, each for one worker
	workers int
	bytes   int // of all the buffers of a worker
}

// A link is a step of a chain.
type link struct {
	step
	feed   int          // the input that the link before gives, or −1
	window sliding.Axis // over that input
	band   int          // the most rows to compute at once
	offset int          // of the buffer for its output, among those of a worker
}

func (l *link) height() int { return l.out[0].Sizes[rowAxis] }

func (l *link) rowBytes() int { return l.out[0].Strides[rowAxis] * int(l.out[0].Width) }

// formChains makes one step of each run of steps that is better as a chain.
func formChains(steps []step, workers int) []step {
	uses := countUses(steps)
	var formed []step
	for len(steps) > 0 {
		links := []link{{step: steps[0], feed: -1}}
		for _, next := range steps[1:min(len(steps), mostLinks)] {
			last := &links[len(links)-1].step
			l, ok := linkTo(last, next)
			if !ok || uses[last.out[0].buffer] != 2 || !isLarge(&last.out[0].Tensor, workers) || repeatsMuch(append(links, l), workers) {
				break
			}
			links = append(links, l)
		}
		if len(links) > 1 {
			steps[0] = chained(links, workers)
		}
		formed, steps = append(formed, steps[0]), steps[len(links):]
	}
	return formed
}

// mostLinks keeps the buffers of a chain within the cache, and planning linear.
const mostLinks = 8

// isLarge reports whether an image would not stay in the workers' caches.
func isLarge(images *ir.Tensor, workers int) bool {
	return images.Product(1, images.Rank)/workers*int(images.Width) > tuning.ChainBytes
}

// linkTo returns next as a link, if it can take the output of last a band at a time.
func linkTo(last *step, next step) (l link, ok bool) {
	out := &last.out[0]
	if last.plan.Rows == nil || next.plan.Rows == nil || out.Rank != 4 || next.out[0].Rank != 4 || out.buffer.memory != inArena ||
		out.buffer.bytes != out.Len*int(out.Width) || out.Strides[0] != out.Product(1, 4) || out.Strides[rowAxis] != out.Sizes[channelAxis]*out.Sizes[columnAxis] {
		return l, false
	}
	l = link{step: next, feed: slices.IndexFunc(next.in, func(p place) bool { return p.is(out) }), window: sliding.Still}
	if l.feed == 0 && next.plan.Rows.Run != nil {
		l.window = next.plan.Rows.Window
		return l, true
	}
	return l, l.feed >= 0 && out.Equal(&next.out[0].Shape)
}

// repeatsMuch reports whether the workers would lose time on the rows that two of them need, and both compute.
func repeatsMuch(links []link, workers int) bool {
	var work, repeated float64
	shared := 0
	for _, l := range slices.Backward(links) {
		cost := l.plan.Work + float64(l.out[0].Len)
		work, repeated = work+cost, repeated+cost*float64(shared)/float64(l.height())
		shared = min(max(0, (shared-1)*l.window.Stride+l.window.Reach()), l.in[max(l.feed, 0)].Sizes[rowAxis])
	}
	shares := sharesOf(links, workers)
	return shares > links[len(links)-1].height()/4 && shares > 1 || repeated*float64(shares-1) > 0.04*work
}

// sharesOf returns into how many parts to cut each image, so that all workers get as many.
func sharesOf(links []link, workers int) int {
	shares := 1
	for batch := links[0].out[0].Sizes[0]; batch*shares%workers != 0 && batch*shares < 8*workers; {
		shares++
	}
	return shares
}

// chained returns the step that runs some links. Its second output is their buffers.
func chained(links []link, workers int) step {
	c, whole := &chain{links: links, shares: sharesOf(links, workers)}, step{plan: new(ir.Plan)}
	for i := range links {
		l, widest := &links[i], 1
		if i > 0 {
			widest = links[i-1].rowBytes() * min(l.window.Stride, links[i-1].height())
		}
		if i < len(links)-1 {
			widest = max(widest, l.rowBytes())
		}
		if l.band = min(max(tuning.BandBytes/widest, 2), l.height()); i > 0 {
			feeder := &links[i-1]
			feeder.offset = c.bytes
			c.bytes += rounded(feeder.rowBytes() * min((l.band-1)*l.window.Stride+l.window.Reach(), feeder.height()))
		}
		for input, p := range l.in {
			if input != l.feed {
				whole.in = append(whole.in, p)
			}
		}
	}
	whole.chain, c.workers = c, workers
	whole.out = []place{links[len(links)-1].out[0], {buffer: &buffer{bytes: workers * c.bytes}}}
	return whole
}
