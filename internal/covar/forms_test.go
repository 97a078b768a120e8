package covar

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
)

// sample is a precision diag(prior) + Hᵀ·diag(lambda)·H.
type sample struct {
	h             *rows.Sparse
	prior, lambda []float64
}

// newSample has rows whose entries are there with the given chance, and share a common part.
func newSample(seed uint64, n, d int, density float64) sample {
	random, h := rand.New(rand.NewPCG(seed, 1)), dense.New(n, d)
	for i := range n {
		common := random.NormFloat64()
		for j := range d {
			if random.Float64() < density {
				h.Set(i, j, (random.NormFloat64()+common*float64(j%3))/2)
			}
		}
	}
	return sampleOf(random, h)
}

func sampleOf(random *rand.Rand, h dense.Matrix) sample {
	s := sample{h: rows.Compress(h), prior: make([]float64, h.Cols), lambda: make([]float64, h.Rows)}
	for j := range s.prior {
		s.prior[j] = 1 + random.Float64()
	}
	for i := range s.lambda {
		s.lambda[i] = random.Float64() - 0.02
	}
	return s
}

func (s sample) dense() Dense {
	a := dense.New(len(s.prior), len(s.prior))
	rows.AddGram(a, s.h, s.lambda)
	for j, p := range s.prior {
		a.Set(j, j, a.At(j, j)+p)
	}
	return Dense{a}
}

func (s sample) implicit(h rows.Matrix) *Implicit {
	a := NewImplicit(dense.Serial, s.prior, []Weighted{{H: rows.NewOperator(dense.Serial, h), Lambda: s.lambda}}, new(Workspace))
	a.Effort = krylov.Stop{Steps: 100, Share: 0.01, Absolute: 1e-12}
	return a
}

func (s sample) precisions() map[string]Precision {
	return map[string]Precision{"dense": s.dense(), "sparse rows": s.implicit(s.h), "dense rows": s.implicit(rows.Dense{Matrix: rows.AsDense(s.h)})}
}

func symmetric(a Dense) *mat.SymDense {
	full := a.Clone()
	full.MirrorLower()
	return mat.NewSymDense(a.Rows, full.Data)
}

func expand(s Covariance) *mat.SymDense {
	full, units := dense.New(s.Dim(), s.Dim()), dense.Identity(s.Dim())
	for j := range s.Dim() {
		s.Mul(full.Row(j), units.Row(j))
	}
	return mat.NewSymDense(s.Dim(), full.Data)
}

// merit returns log det S − tr(A·S), by gonum from S's products alone.
func merit(a Dense, s Covariance) float64 {
	full := expand(s)
	var product mat.Dense
	product.Mul(symmetric(a), full)
	logDet, _ := mat.LogDet(full)
	return logDet - mat.Trace(&product)
}

func best(t *testing.T, form Form, a Precision, previous Covariance) Covariance {
	t.Helper()
	s, ok := form.Best(dense.Serial, a, previous)
	if !ok {
		t.Fatalf("%v has no best member", form)
	}
	return s
}

func everyForm(d, k int) []Form {
	later := make([][]int, d)
	for j := range d {
		for column := j + 3; column < d; column += 7 {
			later[j] = append(later[j], column)
		}
	}
	mask := NewMask(later)
	return []Form{
		Diagonal{}, Banded{K: k}, Banded{k, true}, Chevron{K: k}, Chevron{k, true}, Sparse{k}, Subspace{k}, Factor{k}, mask,
	}
}

func TestEveryCovarianceAgreesWithItself(t *testing.T) {
	const n, d = 70, 52
	problem := newSample(1, n, d, 0.3)
	x := rows.AsDense(problem.h)
	for name, a := range problem.precisions() {
		for _, form := range everyForm(d, 5) {
			t.Run(fmt.Sprint(name, "/", form), func(t *testing.T) {
				s := best(t, form, a, nil)
				full := expand(s)
				if logDet, _ := mat.LogDet(full); math.Abs(logDet-s.LogDet()) > 1e-8 {
					t.Errorf("log det is %v, not %v", s.LogDet(), logDet)
				}
				got, want := make([]float64, n), make([]float64, n)
				for i := range want {
					row := mat.NewVecDense(d, x.Row(i))
					want[i] = mat.Inner(row, full, row)
				}
				for _, h := range []rows.Matrix{problem.h, rows.Dense{Matrix: x}, rows.Dense{Matrix: x.T().Clone().T()}} {
					if s.Variances(got, h, new(rows.Scratch)); !floats.EqualApprox(got, want, 1e-10) {
						t.Errorf("the variances of %T rows are wrong", h)
					}
					new(Workspace).Variances(dense.Serial, got, rows.NewOperator(dense.Serial, h), s.(*Structured))
					if !floats.EqualApprox(got, want, 1e-10) {
						t.Errorf("the variances of a %T operator are wrong", h)
					}
				}
				s.Diagonal(got[:d])
				if !floats.EqualApprox(got[:d], Dense{dense.FromGonum(full)}.Diagonal(), 1e-12) {
					t.Error("the diagonal is wrong")
				}
			})
		}
	}
}

func TestDrawsHaveTheCovariance(t *testing.T) {
	const d, draws = 9, 20_000
	a := newSample(2, 30, d, 0.8).dense()
	for _, form := range everyForm(d, 3) {
		s, random := best(t, form, a, nil), rand.New(rand.NewPCG(1, 1))
		all, got, want := dense.New(draws, d), dense.New(d, d), expand(s)
		for i := range draws {
			s.Draw(all.Row(i), random)
		}
		dense.Serial.Gemm(1.0/draws, all.T(), all, 0, got)
		for i := range d * d {
			if p, q := i/d, i%d; math.Abs(got.At(p, q)-want.At(p, q)) > 0.05*math.Sqrt(want.At(p, p)*want.At(q, q)) {
				t.Fatalf("%v: entry (%d, %d) is %v, not %v", form, p, q, got.At(p, q), want.At(p, q))
			}
		}
	}
}

func TestCovariancesSurviveStorageAndGob(t *testing.T) {
	const d = 12
	a := newSample(3, 30, d, 0.5).dense()
	for _, form := range everyForm(d, 3) {
		s, b := best(t, form, a, nil), modelfile.New()
		s.Store(b)
		restored := Restore(b, d)
		var wire bytes.Buffer
		var sent Covariance
		if err := gob.NewEncoder(&wire).Encode(&s); err != nil || gob.NewDecoder(&wire).Decode(&sent) != nil || b.Err() != nil {
			t.Fatalf("%v: %v, %v", form, err, b.Err())
		}
		for _, other := range []Covariance{restored, sent} {
			if !mat.Equal(expand(other), expand(s)) || other.LogDet() != s.LogDet() {
				t.Errorf("%v changed", form)
			}
		}
		if Restore(b, d+1); b.Err() == nil {
			t.Errorf("%v was restored with the wrong order", form)
		}
	}
}

func TestOneRowsVarianceAllocatesNothing(t *testing.T) {
	problem := newSample(4, 30, 12, 0.5)
	for _, form := range everyForm(12, 3) {
		s, scratch, dst := best(t, form, problem.dense(), nil), new(rows.Scratch), make([]float64, 1)
		for _, h := range []rows.Matrix{problem.h.Slice(0, 1), rows.Dense{Matrix: rows.AsDense(problem.h)}.Slice(0, 1)} {
			if n := testing.AllocsPerRun(20, func() { s.Variances(dst, h, scratch); scratch.Reset() }); n > 0 {
				t.Errorf("%v makes %v allocations for a %T row", form, n, h)
			}
		}
	}
}

func TestFormsOfFullSizeAreExact(t *testing.T) {
	const d = 10
	problem := newSample(5, 25, d, 0.2)
	var want mat.Dense
	if err := want.Inverse(symmetric(problem.dense())); err != nil {
		t.Fatal(err)
	}
	for name, a := range problem.precisions() {
		for _, form := range []Form{Banded{K: 99}, Chevron{K: 99}, Sparse{99}, Subspace{99}, Lanczos{99}} {
			s := best(t, form, a, nil)
			if logDet, _ := mat.LogDet(&want); !mat.EqualApprox(expand(s), &want, 1e-9) || math.Abs(s.LogDet()-logDet) > 1e-9 {
				t.Errorf("%s, %v: S is not the inverse", name, form)
			}
		}
	}
}

func TestWarmStartsNeverLoseAndReachTheDenseAnswer(t *testing.T) {
	problem := newSample(7, 90, 50, 0.2)
	a, hasty := problem.dense(), problem.implicit(problem.h)
	hasty.Effort.Steps = 2
	for _, form := range []Form{Banded{4, true}, Chevron{4, true}, Sparse{4}, Subspace{4}, Factor{4}} {
		var s, exact Covariance
		last := math.Inf(-1)
		for range 60 {
			s, exact = best(t, form, hasty, s), best(t, form, a, exact)
			now := merit(a, s)
			if now < last-1e-9 {
				t.Fatalf("%v fell from %v to %v", form, last, now)
			}
			last = now
		}
		if want := merit(a, exact); math.Abs(last-want) > 0.02 {
			t.Errorf("%v reached %v, not %v", form, last, want)
		}
	}
}

// The best member of a family of Cholesky factors zeroes the gradient diag(1/C) − C·A on its pattern.
func TestPatternsAreStationary(t *testing.T) {
	const d = 20
	a := newSample(8, 50, d, 0.5).dense()
	for form, free := range map[Form]func(i, j int) bool{
		Banded{4, true}:  func(i, j int) bool { return j < i+4 },
		Chevron{4, true}: func(i, j int) bool { return i < 4 || i == j },
	} {
		var factor mat.Cholesky
		var c mat.TriDense
		var gradient mat.Dense
		factor.Factorize(expand(best(t, form, a, nil)))
		factor.UTo(&c)
		gradient.Mul(&c, symmetric(a))
		for i := range d {
			gradient.Set(i, i, gradient.At(i, i)-1/c.At(i, i))
			for j := i; j < d; j++ {
				if free(i, j) && math.Abs(gradient.At(i, j)) > 1e-9 || !free(i, j) && math.Abs(c.At(i, j)) > 1e-9 {
					t.Fatalf("%v at (%d, %d): entry %v, gradient %v", form, i, j, c.At(i, j), gradient.At(i, j))
				}
			}
		}
	}
}

func TestReorderingFindsHiddenStructure(t *testing.T) {
	const d = 40
	random := rand.New(rand.NewPCG(9, 9))
	order, pairs, hubs := random.Perm(d), dense.New(d/2, d), dense.New(4*d, d)
	for i := range pairs.Rows {
		pairs.Set(i, order[2*i], 3)
		pairs.Set(i, order[2*i+1], 3)
	}
	for i := range hubs.Rows {
		for _, j := range []int{order[0], order[1], i % d} {
			hubs.Set(i, j, 3*random.NormFloat64())
		}
	}
	for form, h := range map[Form]dense.Matrix{Banded{K: 2}: pairs, Sparse{1}: pairs, Chevron{K: 2}: hubs} {
		problem := sampleOf(rand.New(rand.NewPCG(1, 1)), h)
		want := merit(problem.dense(), best(t, Full{}, problem.dense(), nil))
		for name, a := range problem.precisions() {
			if got := merit(problem.dense(), best(t, form, a, nil)); math.Abs(got-want) > 1e-6 {
				t.Errorf("%s, %v: %v, where the right order gives %v", name, form, got, want)
			}
		}
	}
}

func TestAnIndefinitePrecisionIsRejected(t *testing.T) {
	problem := newSample(10, 30, 12, 0.9)
	problem.lambda[0] = -1e4
	for name, a := range problem.precisions() {
		for _, form := range append(everyForm(12, 3), Lanczos{12}) {
			if _, ok := form.Best(dense.Serial, a, nil); ok {
				t.Errorf("%s, %v: accepted", name, form)
			}
		}
	}
}
