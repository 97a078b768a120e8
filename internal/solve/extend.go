package solve

import (
	"github.com/vgauss/vgauss/internal/sparse"
)

// Extend takes a prior from [Posterior.AsPrior] to the new columns of a term whose later prior agrees with its earlier
// one on the earlier columns. It multiplies by the ratio of the two, which is the density of the new columns given those.
func (g Gaussian) Extend(places []int32, earlier, later Gaussian) (ok bool) {
	given, before, fresh := g.Structure.(*fixedPrecision), map[sparse.Pair]float64{}, map[int32]int32{}
	i, j := earlier.Entries()
	values := make([]float64, len(i))
	given.logDet -= earlier.Precision(values, earlier.Theta)
	for e, value := range values {
		before[sparse.Pair{I: places[i[e]], J: places[j[e]]}] = value
	}
	diagonal := make([]int, len(g.Mean)) // each earlier column's entry
	for e, column := range given.i {
		if column == given.j[e] {
			diagonal[column] = e
		}
	}
	laterI, laterJ := later.Entries()
	laterValues := make([]float64, len(laterI))
	given.logDet += later.Precision(laterValues, later.Theta)
	for e, value := range laterValues {
		pair := sparse.Pair{I: laterI[e], J: laterJ[e]}
		was, known := before[pair]
		switch delete(before, pair); {
		case pair.I == pair.J && known:
			given.values[diagonal[pair.I]] += value - was
			continue
		case pair.I == pair.J:
			fresh[pair.I] = int32(len(fresh))
		}
		given.add(pair.I, pair.J, value-was)
	}
	for e := range i { // the links that a new column has come between
		pair := sparse.Pair{I: places[i[e]], J: places[j[e]]}
		if was, left := before[pair]; left {
			given.add(pair.I, pair.J, -was)
		}
	}
	return fillMeans(g.Mean, fresh, laterI, laterJ, laterValues)
}

// fillMeans sets the means of the fresh columns, which follow the others, to −Qₙₙ⁻¹·Qₙₒ·m.
func fillMeans(mean []float64, fresh map[int32]int32, i, j []int32, values []float64) (ok bool) {
	var own fixedPrecision
	pull, solved := make([]float64, len(fresh)), make([]float64, len(fresh))
	for e, value := range values {
		a, isFresh := fresh[i[e]]
		if b, both := fresh[j[e]]; both {
			own.add(max(a, b), min(a, b), value)
		} else if isFresh {
			pull[a] -= value * mean[j[e]]
		}
	}
	inverse, ok := sparse.InvertEntries(own.i, own.j, own.values)
	if ok {
		inverse.Mul(solved, pull)
		for column, k := range fresh {
			mean[column] = solved[k]
		}
	}
	return ok
}
