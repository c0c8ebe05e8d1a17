package norm

import (
	"github.com/lanes/lanes/internal/algo/parallel"
	"github.com/lanes/lanes/internal/elem"
)

// Group normalises each group of channels of each image, with a scale and a bias for each channel.
func Group[T elem.Float](o Operands[T], im Images, groups int) {
	g := grouped[T]{o, im, groups, im.Channels / groups}
	if im.ChannelsLast {
		g.inBands()
		return
	}
	parallel.For(planesJob[T]{g}, len(o.X)/(g.perGroup*im.Pixels), cost.Of(len(o.X)).On(g.Crew))
}

type grouped[T elem.Float] struct {
	Operands[T]
	Images
	groups, perGroup int
}

// setMappings sets those of a group's channels, from the position at.
func (g *grouped[T]) setMappings(ms *mappings[T], at, group int, measured moments) {
	m := g.standardize(measured)
	for c := range g.perGroup {
		ms.set(at+c, g.forChannel(m, group*g.perGroup+c))
	}
}

// planesJob has an item for each group of each image, which with channels first is one row.
type planesJob[T elem.Float] struct{ grouped[T] }

func (j planesJob[T]) Run(from, to int) {
	var measured [mostTileRows]moments
	cols := j.perGroup * j.Pixels
	step := tileRows(cols)
	ms, loan := borrowMappings[T](step * j.perGroup)
	for ; from < to; from += step {
		rows := measured[:min(step, to-from)]
		x := j.X[from*cols:][:len(rows)*cols]
		measureRows(j.Level, rows, x, cols, true)
		for i, row := range rows {
			j.setMappings(&ms, i*j.perGroup, (from+i)%j.groups, row)
		}
		ms.mapRows(j.Level, j.Dst[from*cols:], x, 0, j.Pixels, nil, nil)
	}
	loan.Release()
}

// bands cuts images with channels last, in which every group spans the whole image,
// so that workers can share one. Where it cuts depends on the shape alone.
type bands[T elem.Float] struct {
	grouped[T]
	width    int       // of a row, in elements
	size     int       // of a band, in elements
	perImage int       // bands
	measured []moments // for each band, and in it each group
}

// inBands measures and maps a few images at a time, so that they stay in the cache.
func (g *grouped[T]) inBands() {
	const mostBands, roundElements = 16, 256 << 10
	imageSize := g.Pixels * g.Channels
	b := bands[T]{grouped: *g, width: g.rowWidth(g.Pixels / 64)}
	rows := (imageSize-1)/b.width + 1
	b.size = min(((rows-1)/(mostBands*stripRows)+1)*stripRows, rows) * b.width
	b.perImage = (imageSize-1)/b.size + 1

	step := min(max(roundElements/imageSize, 1)*imageSize, len(g.X))
	measured, loan := borrowMoments(step / imageSize * b.perImage * g.groups)
	for at := 0; at < len(g.X); at += step {
		b.Dst, b.X, b.measured = g.Dst[at:], g.X[at:][:min(step, len(g.X)-at)], measured
		count := len(b.X) / imageSize * b.perImage
		parallel.For(measureBandsJob[T]{b}, count, (cost - parallel.Cheap).Of(len(b.X)).On(g.Crew))
		b.mergeBands(count)
		parallel.For(mapBandsJob[T]{b}, count, parallel.Cheap.Of(len(b.X)).On(g.Crew))
	}
	loan.Release()
}

// span returns where the elements of a band start and end.
func (b *bands[T]) span(band int) (start, end int) {
	imageSize, within := b.Pixels*b.Channels, band%b.perImage*b.size
	start = band/b.perImage*imageSize + within
	return start, start + min(b.size, imageSize-within)
}

func (b *bands[T]) groupsOf(band int) []moments { return b.measured[band*b.groups:][:b.groups] }

// mergeBands leaves the moments of each image in its first band.
func (b *bands[T]) mergeBands(count int) {
	for band := range count {
		if first := band - band%b.perImage; first != band {
			whole := b.groupsOf(first)
			for group, part := range b.groupsOf(band) {
				whole[group].merge(part)
			}
		}
	}
}

type measureBandsJob[T elem.Float] struct{ bands[T] }

func (j measureBandsJob[T]) Run(from, to int) {
	columns, loan := borrowMoments(j.width)
	for band := from; band < to; band++ {
		start, end := j.span(band)
		groups := j.groupsOf(band)
		clear(columns)
		clear(groups)
		measureColumns(j.Level, columns, j.X[start:end])
		for pixel := columns[:min(j.width, end-start)]; len(pixel) > 0; pixel = pixel[j.Channels:] {
			for c := range j.perGroup { // outermost, so that the merges of different groups overlap
				for group := range groups {
					groups[group].merge(pixel[group*j.perGroup+c])
				}
			}
		}
	}
	loan.Release()
}

type mapBandsJob[T elem.Float] struct{ bands[T] }

func (j mapBandsJob[T]) Run(from, to int) {
	ms, loan := borrowMappings[T](j.width)
	for band := from; band < to; band++ {
		if first := band - band%j.perImage; band == first || band == from {
			for group, measured := range j.groupsOf(first) {
				j.setMappings(&ms, group*j.perGroup, group, measured)
			}
			ms.repeat(j.Channels)
		}
		start, end := j.span(band)
		ms.mapColumns(j.Level, j.Dst[start:end], j.X[start:end])
	}
	loan.Release()
}
