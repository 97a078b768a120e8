package term

import (
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
)

// Shrinking the coefficients of a factor would pull its levels towards the baseline. So the terms that share factors,
// and multiply the same numbers, are taken together as one function on the grid of levels. Its main effects and
// interactions, each summing to zero, get independent priors. Two of its columns then have the precision
//
//	Π over shared factors of ([same level] − 1/L + 1/L²) · Π over the other factors of 1/L.
//
// A function that multiplies no number leaves its mean to the intercept, which takes away Π 1/L² · Π 1/L.

// cell is one fixed column: a level of each of some factors, times some numbers.
type cell struct {
	column  int
	factors []formula.Part
	levels  []int
}

// levelBlock is the columns of one function on a grid.
type levelBlock struct {
	cells   []cell
	factors []int  // their variables
	numbers string // identifies what they multiply; empty for nothing
	root    dense.Matrix
}

// levelBlocks sorts the columns of the fixed terms into functions.
func levelBlocks(terms []formula.Product) (blocks []*levelBlock) {
	owners := map[string]*levelBlock{} // by the numbers, or else by each factor
	for _, t := range terms {
		for column := range t.Columns {
			c, own := cell{column: t.First + column}, new(levelBlock)
			var numbers []string
			for k, choice := range t.Choices(column) {
				if part := t.Parts[k]; part.IsFactor {
					c.factors, c.levels, own.factors = append(c.factors, part), append(c.levels, choice), append(own.factors, part.Variable)
				} else {
					numbers = append(numbers, fmt.Sprint(part.Variable, choice))
				}
			}
			slices.Sort(numbers)
			var keys []string
			if numbers != nil {
				own.numbers = fmt.Sprint(numbers)
				keys = []string{own.numbers}
			}
			for k := 0; k < len(own.factors) && numbers == nil; k++ {
				keys = append(keys, fmt.Sprint(own.factors[k]))
			}
			own.cells = []cell{c}
			blocks = append(blocks, own)
			for _, key := range keys {
				if earlier := owners[key]; earlier != nil && earlier != own {
					own = earlier.absorb(own, owners)
				}
				owners[key] = own
			}
		}
	}
	// A lone column is centred, so another baseline would only change its sign.
	return slices.DeleteFunc(blocks, func(b *levelBlock) bool { return len(b.cells) < 2 })
}

// absorb empties other into b.
func (b *levelBlock) absorb(other *levelBlock, owners map[string]*levelBlock) *levelBlock {
	b.cells, other.cells = append(b.cells, other.cells...), nil
	for _, variable := range other.factors {
		if key := fmt.Sprint(variable); owners[key] == other {
			owners[key] = b
		}
		if !slices.Contains(b.factors, variable) {
			b.factors = append(b.factors, variable)
		}
	}
	return b
}

func (b *levelBlock) precision(x, y cell) float64 {
	shared, mean, others := 1.0, 1.0, 1.0
	for _, part := range slices.Concat(x.factors, y.factors) {
		others /= float64(part.Size)
	}
	for k, part := range x.factors {
		l := slices.IndexFunc(y.factors, func(other formula.Part) bool { return other.Variable == part.Variable })
		if l < 0 {
			continue
		}
		share, same := 1/float64(part.Size), 0.0
		if x.levels[k] == y.levels[l] {
			same = 1
		}
		shared, mean, others = shared*(same-share+share*share), mean*share*share, others/(share*share)
	}
	if b.numbers == "" {
		shared -= mean
	}
	// Columns for all the levels can add up to a constant, which only this bounds.
	const ridge = 1e-4
	if x.column == y.column && len(x.factors) > 0 && !slices.ContainsFunc(x.factors, func(p formula.Part) bool { return p.Contrast }) {
		shared *= 1 + ridge
	}
	return shared * others
}

// levelWork returns that of factorising the largest block.
func levelWork(blocks ...*levelBlock) (work float64) {
	for _, b := range blocks {
		work = max(work, math.Pow(float64(len(b.cells)), 3))
	}
	return work
}

// levelPrior returns the prior of the blocks that each take at most so much work, or nil if there are none.
func (f fixed) levelPrior(allowance float64) *Joint {
	even := 1 / math.Sqrt(float64(f.ordinary()))
	p := &Joint{jointSettings: jointSettings{Name: "prior.level_scale", Floor: leastSignal * even, Ceiling: f.ceiling(), Shrinks: true}}
	blocks := slices.DeleteFunc(levelBlocks(f.Products), func(b *levelBlock) bool { return levelWork(b) > allowance || !b.addTo(p) })
	p.solve = func(dst, v []float64) {
		copy(dst, v)
		for _, b := range blocks {
			own := make([]float64, len(b.cells))
			for k, c := range b.cells {
				own[k] = v[c.column]
			}
			dense.Serial.CholeskySolveVec(b.root, own)
			for k, c := range b.cells {
				dst[c.column] = own[k]
			}
		}
	}
	if p.Rank == 0 {
		return nil
	}
	return p
}

// addTo adds the block's entries to p, and reports whether it could.
func (b *levelBlock) addTo(p *Joint) bool {
	n := len(b.cells)
	slices.SortFunc(b.cells, func(x, y cell) int { return x.column - y.column })
	a := dense.New(n, n)
	for i, x := range b.cells {
		for j, y := range b.cells[:i+1] {
			a.Set(i, j, b.precision(x, y))
		}
	}
	b.root = a.Clone()
	if !dense.Serial.Cholesky(b.root) {
		return false
	}
	for i, x := range b.cells {
		for j, y := range b.cells[:i+1] {
			p.add(x.column, y.column, a.At(i, j))
		}
	}
	p.Rank, p.LogDet = p.Rank+n, p.LogDet+dense.CholeskyLogDet(b.root)
	return true
}
