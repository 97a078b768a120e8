package diagnose

import (
	"cmp"
	"slices"
)

// Lifetime is a row that is watched from Entry until Time, when it fails or is lost. A greater Score predicts a later failure.
type Lifetime struct {
	Entry, Time, Score, Weight, Stratum float64
	Failed                              bool
}

// Concordance is Harrell's C: of the pairs in which one row fails while the other is known to go on, the share whose scores
// are in that order, with ties counting half. Pairs are within a stratum. It is NaN if there is none. It reorders the rows.
func Concordance(all []Lifetime) float64 {
	slices.SortStableFunc(all, func(a, b Lifetime) int { return cmp.Compare(a.Stratum, b.Stratum) })
	agreed, pairs := 0.0, 0.0
	for len(all) > 0 {
		size := 1
		for size < len(all) && all[size].Stratum == all[0].Stratum {
			size++
		}
		own, among := concordantPairs(all[:size])
		agreed, pairs, all = agreed+own, pairs+among, all[size:]
	}
	return agreed / pairs
}

func concordantPairs(all []Lifetime) (agreed, pairs float64) {
	slices.SortFunc(all, func(a, b Lifetime) int { return cmp.Compare(a.Score, b.Score) })
	for i, rank, last := 0, 0.0, 0.0; i < len(all); i++ {
		if i == 0 || all[i].Score != last {
			rank++
		}
		last, all[i].Score = all[i].Score, rank
	}
	tree := make([]float64, len(all)+1) // Fenwick's, of the weight at risk by rank
	add := func(rank, weight float64) {
		for k := int(rank); k < len(tree); k += k & -k {
			tree[k] += weight
		}
	}
	upTo := func(rank float64) (sum float64) {
		for k := int(rank); k > 0; k -= k & -k {
			sum += tree[k]
		}
		return sum
	}
	entries := slices.SortedFunc(slices.Values(all), func(a, b Lifetime) int { return cmp.Compare(b.Entry, a.Entry) })
	slices.SortFunc(all, func(a, b Lifetime) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(indicator(a.Failed), indicator(b.Failed)))
	})
	for len(all) > 0 {
		tied := 1
		for tied < len(all) && all[tied].Time == all[0].Time && all[tied].Failed == all[0].Failed {
			tied++
		}
		for ; len(entries) > 0 && entries[0].Entry >= all[0].Time; entries = entries[1:] {
			add(entries[0].Score, -entries[0].Weight)
		}
		for _, row := range all[:tied] {
			if total := upTo(float64(len(tree) - 1)); row.Failed {
				agreed, pairs = agreed+row.Weight*(total-(upTo(row.Score)+upTo(row.Score-1))/2), pairs+row.Weight*total
			}
		}
		for _, row := range all[:tied] {
			add(row.Score, row.Weight)
		}
		all = all[tied:]
	}
	return agreed, pairs
}
