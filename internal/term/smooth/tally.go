package smooth

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// Question asks for a summary of some inputs: a histogram of one, or else their distinct points, up to Most of them.
// Where Low and High are given, that box is divided into Bins along each input.
type Question struct {
	Inputs     []int
	Histogram  bool
	Low, High  []float64
	Bins, Most int
}

// Answer is the summary of some rows. It can be sent with encoding/gob, and the zero value stands for no rows.
type Answer struct {
	Bins    []Bin
	Points  []Point
	TooMany bool

	place map[string]int // of each key among the points
}

// Bin holds the values from Low to High, both of which occur unless it has no rows.
type Bin struct {
	Rows              int
	Weight, Low, High float64
}

// Point is a place, with the rows that lie there.
type Point struct {
	Level  int32
	X      []float64
	Rows   int
	Weight float64
	Key    string
}

func (b *Bin) merge(other Bin) {
	switch {
	case b.Rows == 0:
		*b = other
	case other.Rows > 0:
		b.Rows, b.Weight = b.Rows+other.Rows, b.Weight+other.Weight
		if other.Low < b.Low {
			b.Low = other.Low
		}
		if other.High > b.High {
			b.High = other.High
		}
	}
}

// bin returns that of a value of the question's input k. The nudge keeps rounding from moving a value that lies on an edge.
func (q *Question) bin(k int, x float64) int {
	if place := (x-q.Low[k])/(q.High[k]-q.Low[k])*float64(q.Bins) + 1e-7; place > 0 {
		return int(min(place, float64(q.Bins-1)))
	}
	return 0
}

func weightOf(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// Add takes in more rows, with their weights unless those are nil.
func (a *Answer) Add(q *Question, at Points, weights []float64) {
	if q.Histogram {
		a.count(q, at.X[q.Inputs[0]], weights)
		return
	}
	var key []byte
	p := Point{X: make([]float64, len(q.Inputs)), Rows: 1}
	for i := 0; i < at.Len && !a.TooMany; i++ {
		p.Level, p.Weight = at.level(i), weightOf(weights, i)
		key = binary.LittleEndian.AppendUint32(key[:0], uint32(p.Level))
		for k, input := range q.Inputs {
			p.X[k] = at.X[input][i] + 0 // −0 is 0
			code := math.Float64bits(p.X[k])
			if q.Bins > 0 {
				code = uint64(q.bin(k, p.X[k]))
			}
			key = binary.LittleEndian.AppendUint64(key, code)
		}
		if known, seen := a.place[string(key)]; seen {
			a.Points[known].merge(p)
		} else {
			a.insert(Point{p.Level, slices.Clone(p.X), 1, p.Weight, string(key)})
		}
		if len(a.Points) > q.Most {
			*a = Answer{TooMany: true}
		}
	}
}

func (a *Answer) count(q *Question, x, weights []float64) {
	if a.Bins == nil {
		a.Bins = make([]Bin, q.Bins)
	}
	for i, v := range x {
		b := &a.Bins[0]
		if q.Low != nil {
			if v < q.Low[0] || v > q.High[0] {
				continue
			}
			b = &a.Bins[q.bin(0, v)]
		}
		if v < b.Low || b.Rows == 0 {
			b.Low = v
		}
		if v > b.High || b.Rows == 0 {
			b.High = v
		}
		b.Rows, b.Weight = b.Rows+1, b.Weight+weightOf(weights, i)
	}
}

func (p *Point) merge(other Point) {
	p.Rows, p.Weight = p.Rows+other.Rows, p.Weight+other.Weight
	for k, x := range other.X {
		p.X[k] += (x - p.X[k]) * (other.Weight / p.Weight)
	}
}

func (a *Answer) insert(p Point) {
	if a.place == nil {
		a.place = map[string]int{}
	}
	a.place[p.Key], a.Points = len(a.Points), append(a.Points, p)
}

// Merge adds the answer of later rows.
func (a *Answer) Merge(later Answer) {
	if a.Bins == nil && a.Points == nil && !a.TooMany {
		*a = later
		return
	}
	for i, b := range later.Bins {
		a.Bins[i].merge(b)
	}
	if a.place == nil && a.Points != nil { // it was sent
		a.place = map[string]int{}
		for i, p := range a.Points {
			a.place[p.Key] = i
		}
	}
	for _, p := range later.Points {
		if known, seen := a.place[p.Key]; seen {
			a.Points[known].merge(p)
		} else {
			a.insert(p)
		}
	}
	a.TooMany = a.TooMany || later.TooMany
}

// Settle ends the answer of all rows.
func (a *Answer) Settle(q *Question) {
	if a.place = nil; a.TooMany || len(a.Points) > q.Most {
		a.Points = nil
	}
	slices.SortFunc(a.Points, func(p, q Point) int { return cmp.Or(cmp.Compare(p.Level, q.Level), slices.Compare(p.X, q.X)) })
}
