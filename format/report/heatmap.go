package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strconv"
)

// A HeatMap shows a matrix: blue where it is high, and orange where it is low. A small one is a table
// with its numbers, and a larger one a picture of at most 200 × 200 blocks.
type HeatMap struct {
	Title, Note string
	Rows, Cols  int
	// At gives an entry. It is called at most 2²⁰ times, however large the matrix is.
	At func(i, j int) float64

	RowLabels, ColLabels []string  // optional: the default is the index from 0
	RowShares, ColShares []float64 // optional: the strategies, which are drawn along the edges
}

// MostTabled is the most rows or columns of a HeatMap that shows its numbers.
const MostTabled = 16

const (
	mostBlocks = 200  // a side
	mostRead   = 1024 // rows or columns
	shades     = 16   // of each colour in a picture
)

// MostPlayed is the part of h in the rows and the columns with the greatest shares, at most so many of each.
func (h HeatMap) MostPlayed(most int) HeatMap {
	rows, cols := Greatest(h.RowShares, most), Greatest(h.ColShares, most)
	part := HeatMap{Title: h.Title, Rows: len(rows), Cols: len(cols), At: func(i, j int) float64 { return h.At(rows[i], cols[j]) }}
	for _, i := range rows {
		part.RowLabels, part.RowShares = append(part.RowLabels, Label(h.RowLabels, i)), append(part.RowShares, h.RowShares[i])
	}
	for _, j := range cols {
		part.ColLabels, part.ColShares = append(part.ColLabels, Label(h.ColLabels, j)), append(part.ColShares, h.ColShares[j])
	}
	return part
}

// Greatest lists the positions of at most so many shares above 0, from the greatest down.
func Greatest(shares []float64, most int) (positions []int) {
	for k, share := range shares {
		if share > 0 {
			positions = append(positions, k)
		}
	}
	slices.SortFunc(positions, func(a, b int) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), a-b) })
	return positions[:min(len(positions), most)]
}

// Label is labels[k], or k if there are none.
func Label(labels []string, k int) string {
	if k < len(labels) {
		return labels[k]
	}
	return strconv.Itoa(k)
}

type heat struct {
	Low, Middle, High string
	Rows, Cols        []edge
	Cells             [][]shade // of a table

	Image              template.URL
	Width, Height      int
	RowStrip, ColStrip string // the shares, as paths
}

type edge struct{ Label, Share string }

type shade struct {
	Text, Class string
	Strength    int // per cent
}

func (h HeatMap) panel() (panel, error) {
	p := newPanel("heat", h.Title, h.Note, nil)
	if h.Rows < 1 || h.Cols < 1 || h.At == nil || h.RowShares != nil && len(h.RowShares) != h.Rows || h.ColShares != nil && len(h.ColShares) != h.Cols {
		return p, fmt.Errorf("the heat map %q of %d×%d has no entries, or shares that do not fit it", h.Title, h.Rows, h.Cols)
	}
	rows, cols := blocksOf(h.Rows), blocksOf(h.Cols)
	means := h.means(rows, cols)
	low, middle, high := colourScale(means)
	strength := func(x float64) float64 { return (x/2 - middle/2) / cmp.Or(high/2-middle/2, 1) }
	digits := 3 + int(min(9, max(0, math.Log10(max(math.Abs(middle), 1e-300)/cmp.Or(high-middle, math.Inf(1))))))
	out := heat{Low: Number(low, digits), Middle: Number(middle, digits), High: Number(high, digits), Width: len(cols), Height: len(rows)}
	if max(h.Rows, h.Cols) <= MostTabled {
		out.Rows, out.Cols = edges(rows, h.RowLabels, h.RowShares), edges(cols, h.ColLabels, h.ColShares)
		for row := range slices.Chunk(means, h.Cols) {
			line := make([]shade, h.Cols)
			for j, x := range row {
				if line[j] = (shade{Text: Number(x, digits), Class: "bad"}); finite(x) {
					line[j].Class, line[j].Strength = map[bool]string{true: "up", false: "down"}[x > middle], int(75*math.Abs(strength(x)))
				}
			}
			out.Cells = append(out.Cells, line)
		}
		p.Body = out
		return p, nil
	}

	out.Rows = []edge{{Label: Label(h.RowLabels, 0)}, {Label: Label(h.RowLabels, h.Rows-1)}}
	out.Cols = []edge{{Label: Label(h.ColLabels, 0)}, {Label: Label(h.ColLabels, h.Cols-1)}}
	out.RowStrip, out.ColStrip = strip(rows, h.RowShares), strip(cols, h.ColShares)
	if len(means) < h.Rows*h.Cols {
		p.remark("%s × %s entries are binned into %d × %d blocks, each coloured by its mean.", Count(h.Rows), Count(h.Cols), len(rows), len(cols))
	}
	if max(h.Rows, h.Cols) > mostRead {
		p.remark("A mean is of %d evenly spaced entries.", len(rows[0].read)*len(cols[0].read))
	}
	if h.RowShares != nil && h.ColShares != nil {
		p.remark("The bars along the edges are the strategies.")
	}
	var err error
	out.Image, err = picture(means, len(cols), strength)
	p.Body = out
	return p, err
}

// A block is a run of rows or of columns, and those of them that are read.
type block struct {
	from, to int
	read     []int
}

func blocksOf(size int) []block {
	blocks := make([]block, min(size, mostBlocks))
	for k := range blocks {
		b := block{from: k * size / len(blocks), to: (k + 1) * size / len(blocks)}
		count := b.to - b.from
		if size > mostRead {
			count = mostRead / mostBlocks
		}
		for i := range count {
			b.read = append(b.read, b.from+i*(b.to-b.from)/count)
		}
		blocks[k] = b
	}
	return blocks
}

// means is [row block, column block].
func (h HeatMap) means(rows, cols []block) []float64 {
	means := make([]float64, len(rows)*len(cols))
	for r, row := range rows {
		for _, i := range row.read {
			for c, col := range cols {
				for _, j := range col.read {
					means[r*len(cols)+c] += h.At(i, j) / float64(len(row.read)*len(col.read))
				}
			}
		}
	}
	return means
}

// colourScale is centred on 0 if the values have both signs, and else on their middle.
func colourScale(values []float64) (low, middle, high float64) {
	values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) })
	if len(values) == 0 {
		return 0, 0, 0
	}
	if low, high = slices.Min(values), slices.Max(values); low < 0 && high > 0 {
		return -max(-low, high), 0, max(-low, high)
	}
	return low, low/2 + high/2, high
}

func edges(blocks []block, labels []string, shares []float64) []edge {
	all := make([]edge, len(blocks))
	for k := range all {
		if all[k].Label = Label(labels, k); shares != nil && finite(shares[k]) {
			all[k].Share = Percent(shares[k])
		}
	}
	return all
}

// strip outlines the blocks' shares: a unit along for each, and up to 100 across.
func strip(blocks []block, shares []float64) string {
	if shares == nil || !finite(shares[0]) {
		return ""
	}
	sums := make([]float64, len(blocks))
	for k, b := range blocks {
		for _, share := range shares[b.from:b.to] {
			sums[k] += share
		}
	}
	path, most := []byte("M0,0"), cmp.Or(slices.Max(sums), 1)
	for _, sum := range sums {
		path = fmt.Appendf(path, "V%.0fh1", 100*sum/most)
	}
	return string(path) + "V0Z"
}

// picture lets the page show through, so that one picture serves a light page and a dark.
func picture(values []float64, width int, strength func(float64) float64) (template.URL, error) {
	palette := color.Palette{color.NRGBA{200, 30, 160, 255}} // for what is not finite
	for level := -shades; level <= shades; level++ {
		tint := color.NRGBA{47, 127, 224, uint8(255 * level / shades)}
		if level < 0 {
			tint = color.NRGBA{232, 119, 34, uint8(-255 * level / shades)}
		}
		palette = append(palette, tint)
	}
	canvas := image.NewPaletted(image.Rect(0, 0, width, len(values)/width), palette)
	for k, x := range values {
		if finite(x) {
			canvas.Pix[k] = uint8(1 + shades + int(math.Round(shades*min(max(strength(x), -1), 1))))
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, canvas)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
