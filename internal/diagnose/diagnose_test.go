package diagnose

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

var nan = math.NaN()

func check(t *testing.T, got, want any, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, tolerance), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestNumberScores(t *testing.T) {
	s := Scorer{Baseline: 1}
	s.AddNumber(2, 1, 1, -1, 3)
	s.AddNumber(5, 2, 0, -5, 1)
	s.AddNumber(9, nan, nan, math.Inf(-1), 0)
	check(t, s.Scores(), Scores{3, 2, math.Sqrt(3), 12.0 / 19, 0.75, nan, nan, nan}, 1e-12)
}

func TestClassScores(t *testing.T) {
	var s Scorer
	s.AddClass(0, []float64{0.5, 0.25, 0.25}, -1, 1)
	s.AddClass(1, []float64{0.6, 0.4, 0}, -2, 1)
	check(t, s.Scores(), Scores{2, 1.5, nan, nan, nan, 0.5, 0.5, (0.375 + 0.72) / 2}, 1e-12)
}

func TestBinaryScoresEqualThoseOfRepeatedRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var grouped, single Scorer
	var positives, negatives []float64
	for range 60 {
		chance, successes := float64(rng.IntN(11))/10, rng.IntN(4)
		grouped.AddBinary(float64(successes), 3, chance, -1, 2)
		for trial := range 6 {
			if trial < 2*successes {
				single.AddClass(1, []float64{1 - chance, chance}, -1, 1)
				positives = append(positives, chance)
			} else {
				single.AddClass(0, []float64{1 - chance, chance}, -1, 1)
				negatives = append(negatives, chance)
			}
		}
	}
	want, pairs := single.Scores(), 0.0
	for _, p := range positives {
		for _, n := range negatives {
			pairs += indicator(p > n) + indicator(p == n)/2
		}
	}
	want.Rows, want.AUC = 60, pairs/float64(len(positives)*len(negatives))
	check(t, grouped.Scores(), want, 1e-12)
}

func TestRankingStaysSmallAndClose(t *testing.T) {
	const n = 60_000
	rng := rand.New(rand.NewPCG(2, 2))
	var exact, rounded ranking
	for range n {
		p := rng.Float64()
		y := indicator(rng.Float64() < p)
		exact.add(p, y, 1-y, n)
		rounded.add(p, y, 1-y, 1000)
	}
	if len(rounded.levels) > n/2 {
		t.Errorf("%d levels are kept", len(rounded.levels))
	}
	check(t, rounded.area(), exact.area(), 1e-5)
}

func TestLeaveOneOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var l LeaveOneOut
	var values, weights, repeated []float64
	for row := range 200 {
		value, weight := -rng.ExpFloat64(), 1+row%3
		l.Add(row, value, float64(weight))
		values, weights = append(values, value), append(weights, float64(weight))
		repeated = append(repeated, slices.Repeat([]float64{value}, weight)...)
	}
	l.Add(200, nan, 1)
	l.Add(201, -99, 0)
	want := Estimate{floats.Sum(repeated), math.Sqrt(float64(len(repeated)) * stat.Variance(repeated, nil))}
	check(t, l.ELPD(), want, 1e-9)
	check(t, l.Skipped(), 1, 0)

	difference, _ := Difference(values, make([]float64, 200), weights)
	check(t, difference, want, 1e-9)
	difference, skipped := Difference([]float64{-1, nan, -7}, []float64{-2, 0, -8}, nil)
	check(t, []any{difference, skipped}, []any{Estimate{2, 0}, 1}, 0)

	order, lowest := make([]int, 200), make([]Surprise, MaxSurprises)
	floats.Argsort(values, order)
	for i := range lowest {
		lowest[i] = Surprise{order[i], values[i]}
	}
	check(t, l.Surprises(), lowest, 0)
}

// The ratios of N(0, 1/(1−k)) to N(0, 1) have a tail of shape k.
func gaussianLogRatios(k float64, n int) []float64 {
	logRatios := make([]float64, n)
	for i := range logRatios {
		z := distuv.UnitNormal.Quantile(0.5 + (float64(i*7%n)+0.5)/float64(2*n))
		logRatios[i] = -1000 + k*z*z/2 + math.Log1p(-k)/2
	}
	return logRatios
}

func TestImportanceFindsShapeAndEvidence(t *testing.T) {
	// The values are NumPyro's k̂ for the same ratios.
	for k, want := range map[float64]float64{0.2: 0.2236014543, 0.5: 0.4717052879, 0.95: 0.8420089482} {
		logRatios := gaussianLogRatios(k, 4000)
		got, err := SmoothImportance(logRatios)
		if err != nil || math.Abs(got.K-want) > 1e-9 || (got.K > PoorK) != (k > PoorK) {
			t.Errorf("k = %v: got %v, %v", k, got.K, err)
		}
		if k < PoorK {
			check(t, got.LogEvidence.Value, -1000.0, got.LogEvidence.SE)
		}
		check(t, floats.Sum(got.Weights), 1.0, 1e-12)
		check(t, floats.MaxIdx(got.Weights), floats.MaxIdx(logRatios), 0)
	}
}

func TestImportanceAtTheExtremes(t *testing.T) {
	logRatios := gaussianLogRatios(1e-12, 100)
	exact, _ := SmoothImportance(logRatios)
	check(t, []float64{exact.K, exact.LogEvidence.Value, exact.EffectiveDraws}, []float64{0, -1000, 100}, 1e-9)

	logRatios[0], logRatios[1] = 5000, math.Inf(-1)
	if one, err := SmoothImportance(logRatios); err != nil || one.K <= PoorK || math.IsInf(one.K+one.LogEvidence.Value, 0) || math.IsNaN(one.K) {
		t.Errorf("one dominant draw gave k = %v, %v, %v", one.K, one.LogEvidence, err)
	}
	logRatios[2] = nan
	for _, bad := range [][]float64{logRatios, {1, 2}} {
		if _, err := SmoothImportance(bad); err == nil {
			t.Error("a NaN, or too few draws, was accepted")
		}
	}
}

func TestPITOfCountsIsUniform(t *testing.T) {
	counts := distuv.Poisson{Lambda: 0.7, Src: rand.NewPCG(4, 4)}
	values := make([]float64, 20_000)
	for row := range values {
		y := counts.Rand()
		values[row] = PIT(counts.CDF(y-1), counts.CDF(y), 1, row)
	}
	slices.Sort(values)
	for i := 0; i < len(values); i += 500 {
		check(t, values[i], float64(i)/float64(len(values)), 0.012)
	}
}
