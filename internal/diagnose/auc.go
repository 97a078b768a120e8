package diagnose

import (
	"cmp"
	"math"
	"slices"
)

const (
	// exactProbabilities is how many a Scorer keeps before it starts to round them.
	exactProbabilities = 1 << 21
	// logOddsSteps is the number of steps in a unit of log odds after that.
	logOddsSteps = 1024
)

// ranking holds the weight of positive and of negative rows at each score.
type ranking struct {
	levels  []level
	rounded bool
	merged  int // the length after the last merge
}

type level struct{ score, positive, negative float64 }

func roundedLogOdds(p float64) float64 { return math.Round(logOddsSteps * math.Log(p/(1-p))) }

func (r *ranking) add(p, positive, negative float64, limit int) {
	if len(r.levels) >= max(limit, 2*r.merged) {
		if !r.rounded {
			for i := range r.levels {
				r.levels[i].score = roundedLogOdds(r.levels[i].score)
			}
			r.rounded = true
		}
		r.merge()
	}
	if r.rounded {
		p = roundedLogOdds(p)
	}
	r.levels = append(r.levels, level{p, positive, negative})
}

// merge sorts the levels and joins those of equal score.
func (r *ranking) merge() {
	slices.SortFunc(r.levels, func(a, b level) int { return cmp.Compare(a.score, b.score) })
	distinct := r.levels[:0]
	for _, l := range r.levels {
		if last := len(distinct) - 1; last >= 0 && distinct[last].score == l.score {
			distinct[last].positive += l.positive
			distinct[last].negative += l.negative
		} else {
			distinct = append(distinct, l)
		}
	}
	r.levels, r.merged = distinct, len(distinct)
}

// area is the chance that a positive row outranks a negative one, ties counting half.
func (r *ranking) area() float64 {
	r.merge()
	var pairs, positive, negative float64
	for _, l := range r.levels {
		pairs += l.positive * (negative + l.negative/2)
		positive += l.positive
		negative += l.negative
	}
	return pairs / (positive * negative)
}
