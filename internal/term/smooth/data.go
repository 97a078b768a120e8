package smooth

import (
	"math"
	"reflect"
	"slices"
)

// Data is the training rows as a basis sees them: through summaries that add up over parts of the table. A method whose
// summary is not yet known notes the question and returns nothing, so [Basis.Learn] asks all that it can, and returns
// if it is left [Data.Waiting]. A row of weight 2 counts as two rows.
type Data struct {
	Inputs []string
	Levels []string                          // of the kind's series or regions
	Show   func(input int, x float64) string // writes a value as the user did

	// Neighbours returns the pairs of levels that the user gave, each once and the greater first.
	Neighbours func() ([][2]int32, error)

	Questions []Question // those that are open
	answered  []Question
	answers   []Answer
}

// Waiting reports whether any question is open.
func (d *Data) Waiting() bool { return len(d.Questions) > 0 }

// Absorb takes the answers to the open questions.
func (d *Data) Absorb(answers []Answer) {
	for i := range answers {
		answers[i].Settle(&d.Questions[i])
	}
	d.answered, d.answers, d.Questions = append(d.answered, d.Questions...), append(d.answers, answers...), nil
}

func (d *Data) ask(q Question) (a Answer, known bool) {
	same := func(other Question) bool { return reflect.DeepEqual(q, other) }
	if i := slices.IndexFunc(d.answered, same); i >= 0 {
		return d.answers[i], true
	}
	if !slices.ContainsFunc(d.Questions, same) {
		d.Questions = append(d.Questions, q)
	}
	return a, false
}

// Whole returns one bin with all the values of an input.
func (d *Data) Whole(input int) Bin {
	if a, known := d.ask(Question{Inputs: []int{input}, Histogram: true, Bins: 1}); known {
		return a.Bins[0]
	}
	return Bin{}
}

// Histogram counts the values of an input from low to high, in so many equal bins.
func (d *Data) Histogram(input int, low, high float64, bins int) []Bin {
	a, _ := d.ask(Question{Inputs: []int{input}, Histogram: true, Bins: bins, Low: []float64{low}, High: []float64{high}})
	return a.Bins
}

// Distinct returns the different combinations of the level and some inputs, in rising order, or nil if there are more
// than most.
func (d *Data) Distinct(most int, inputs ...int) []Point {
	a, _ := d.ask(Question{Inputs: inputs, Most: most})
	return a.Points
}

// Cells divides a box into so many bins along each input, and returns the centre of mass of each cell that has rows.
func (d *Data) Cells(low, high []float64, bins int) []Point {
	a, _ := d.ask(Question{Inputs: d.all(), Most: math.MaxInt32, Bins: bins, Low: low, High: high})
	return a.Points
}

func (d *Data) all() []int {
	inputs := make([]int, len(d.Inputs))
	for i := range inputs {
		inputs[i] = i
	}
	return inputs
}

// Quantile returns that of an input's values from low to high, exactly as R's default does.
func (d *Data) Quantile(input int, low, high, p float64) float64 {
	var whole Bin
	for _, b := range d.Histogram(input, low, high, searchBins) {
		whole.merge(b)
	}
	if whole.Rows == 0 {
		return low
	}
	each := min(1, whole.Weight/float64(whole.Rows)) // weights that average less than 1 are only relative
	place, share := math.Modf((whole.Weight/each - 1) * p)
	below, above := d.ranked(input, low, high, each*(place+0.5)), d.ranked(input, low, high, each*(place+1.5))
	return below + share*(above-below)
}

// searchBins is prime, so that round values seldom lie on an edge.
const searchBins = 4093

// ranked returns the value at which the weight of those from low passes the given one. Each round narrows it to one bin.
func (d *Data) ranked(input int, low, high, weight float64) float64 {
	for low < high {
		bins := d.Histogram(input, low, high, searchBins)
		if bins == nil {
			break
		}
		passed := 0.0
		for _, b := range bins {
			if b.Rows > 0 {
				if weight, passed, low, high = weight-passed, b.Weight, b.Low, b.High; weight < passed {
					break
				}
			}
		}
	}
	return low
}
