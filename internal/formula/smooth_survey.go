package formula

import (
	"context"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/table"
)

// learner is a basis that is being learned from the training rows.
type learner struct {
	Inputs    []int // variables
	Grouping  *int
	Questions []smooth.Question

	name string
	term *smooth.Term
	box  *[][2]float64 // nil unless the inputs' ranges are wanted
	data *smooth.Data
}

// startLearners gives every basis its first look at the rows, once the levels are known.
func (d *Draft) startLearners() error {
	d.learners = nil
	for i := range d.Variables {
		if v := &d.Variables[i]; v.Kind == expanded {
			d.learners = append(d.learners, learner{Inputs: []int{i}, name: v.Label, term: v.Basis})
		}
	}
	for k := range d.Smooths {
		s := &d.Smooths[k]
		d.learners = append(d.learners, learner{Inputs: s.Inputs, Grouping: s.Grouping, name: s.Name, term: s.Term, box: &s.Box})
		if s.By == nil {
			continue
		}
		if by := d.copiedBy(s); by == nil {
			s.ByScale = d.first.Moments[*s.By].magnitude()
		} else if !slices.Contains(d.termFactors(), *s.By) && !d.namesGroups(by.column()) && d.constantColumns() != nil {
			d.notef("the curves of %s are each centred, so the levels of %.60q share one mean: add it to the formula to let them differ", s.Name, by.Label)
		}
	}
	for i := range d.learners {
		d.learners[i].data = d.newData(&d.learners[i])
	}
	return d.askLearners()
}

func (d *Draft) newData(l *learner) *smooth.Data {
	data := &smooth.Data{Show: func(input int, x float64) string {
		if v := &d.Variables[l.Inputs[input]]; v.isColumn() {
			return showValue(d.Inputs[v.column()].Kind, x)
		}
		return showNumber(x)
	}}
	for _, i := range l.Inputs {
		v := &d.Variables[i]
		if data.Inputs = append(data.Inputs, v.Label); v.Kind == expanded {
			data.Inputs[0] = d.Inputs[v.column()].Name
		}
	}
	if l.Grouping != nil {
		v := &d.Variables[d.Groupings[*l.Grouping].By[0]]
		data.Levels, data.Neighbours = d.labels(v), func() ([][2]int32, error) { return d.neighbours(v) }
	}
	return data
}

// askLearners leaves only those that have further questions.
func (d *Draft) askLearners() error {
	for i := range d.learners {
		l := &d.learners[i]
		if l.box != nil {
			*l.box = make([][2]float64, len(l.Inputs))
			for input := range l.Inputs {
				whole := l.data.Whole(input)
				(*l.box)[input] = [2]float64{whole.Low, whole.High}
			}
		}
		if err := l.term.Ask(l.data); err != nil {
			return &table.Error{Cause: fmt.Sprintf("%.80s: %v", l.name, err)}
		}
		l.Questions = l.data.Questions
	}
	d.learners = slices.DeleteFunc(d.learners, func(l learner) bool { return l.term.Learned })
	return d.checkSize()
}

func (d *Draft) absorbAnswers(s *Survey) error {
	for i := range d.learners {
		d.learners[i].data.Absorb(s.Answers[i])
	}
	return d.askLearners()
}

// eachInOrder calls use for each of n tasks with all the usable rows in order. The tasks run side by side.
func (s *screened) eachInOrder(ctx context.Context, n int, use func(task int, f *frame, weights []float64)) {
	parallel.For(parallel.Threads(ctx), n, func(_, task int) {
		s.visit(s.usable, func(at int, f *frame) {
			if ctx.Err() == nil {
				use(task, f, window(s.weight, at, f.n))
			}
		})
	})
}

// answer returns the answers of the usable rows to each learner's questions.
func (s *screened) answer(ctx context.Context, learners []learner) [][]smooth.Answer {
	answers := make([][]smooth.Answer, len(learners))
	for i, l := range learners {
		answers[i] = make([]smooth.Answer, len(l.Questions))
	}
	s.eachInOrder(ctx, len(learners), func(i int, f *frame, weights []float64) {
		l := &learners[i]
		at := f.points(l.Inputs, l.Grouping)
		for q := range l.Questions {
			answers[i][q].Add(&l.Questions[q], at, weights)
		}
	})
	return answers
}

func (d *design) needsMeans() bool {
	return slices.ContainsFunc(d.Smooths, func(s smoothTerm) bool { return s.basis().Traits().Centred })
}

// sumSmooths adds up the columns of each centred term over the usable rows.
func (s *screened) sumSmooths(ctx context.Context) [][]float64 {
	sums := make([][]float64, len(s.Smooths))
	for k := range s.Smooths {
		if columns, _ := s.Smooths[k].Term.Size(); s.Smooths[k].basis().Traits().Centred {
			sums[k] = make([]float64, columns)
		}
	}
	s.eachInOrder(ctx, len(sums), func(k int, f *frame, weights []float64) {
		if own, sum := &s.Smooths[k], sums[k]; sum != nil {
			index, values, entries := entriesOf(own.Term, f.points(own.Inputs, own.Grouping), f.scratch)
			for i, weight := range weights {
				simd.Scale(values[i*entries:][:entries], weight, values[i*entries:])
			}
			for e, j := range index {
				sum[j] += values[e]
			}
		}
	})
	return sums
}

func (d *Draft) absorbMeans(s *Survey) {
	for k, sums := range s.Sums {
		if len(sums) > 0 {
			simd.Scale(sums, 1/s.Weight, sums)
			d.Smooths[k].Means = sums
		}
	}
}

func addSums(sums *[]float64, later []float64) {
	*sums = mergeEach(*sums, later, func(sum *float64, more float64) { *sum += more })
}

func mergeAnswers(answers *[]smooth.Answer, later []smooth.Answer) {
	*answers = mergeEach(*answers, later, (*smooth.Answer).Merge)
}
