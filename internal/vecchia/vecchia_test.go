package vecchia

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
)

func uniform(seed uint64, n int) dense.Matrix {
	random, x := rand.New(rand.NewPCG(seed, 0)), dense.New(n, 2)
	for i := range x.Data {
		x.Data[i] = random.Float64()
	}
	return x
}

func parsed(t *testing.T, text string) *kernel.Kernel {
	k, err := kernel.Parse(text, kernel.Domain{Units: rows.Units{}.Completed(2)})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func everyPoint(int) bool { return true }

func TestOrderAndParentsAgainstBruteForce(t *testing.T) {
	const n, distinct = 700, 600
	x := uniform(1, n)
	copy(x.Data[2*distinct:], x.Data)
	p := Arrange(t.Context(), x, []float64{1, 0.3}, true)
	if p.Len() != distinct {
		t.Fatalf("%d points, not %d", p.Len(), distinct)
	}
	for i, point := range p.Place {
		if !slices.Equal(p.X.Row(int(point)), x.Row(i)) || p.Locate(x.Row(i)) != int(point) {
			t.Fatalf("row %d is not at its point", i)
		}
	}
	g, gaps := p.Graph(t.Context(), 5, everyPoint), make([]float64, distinct)
	for k, id := range g.Targets {
		var distances []float64
		for j := range int(id) {
			distances = append(distances, math.Hypot(p.X.At(j, 0)-p.X.At(int(id), 0), 0.3*(p.X.At(j, 1)-p.X.At(int(id), 1))))
		}
		sorted := slices.Sorted(slices.Values(distances))
		for place, parent := range g.parentsOf(k) {
			if gaps[id] = -sorted[0]; distances[parent] != sorted[place] {
				t.Fatalf("parent %d of point %d is not the next nearest", place, id)
			}
		}
	}
	if len(g.Targets) != distinct || !slices.IsSorted(gaps[1:]) {
		t.Error("in max-min order, each point is nearer to those before it than the last was")
	}
}

func TestLikelihoodGradientOfEveryKindOfKernel(t *testing.T) {
	p := Arrange(t.Context(), uniform(2, 45), []float64{1, 1}, true)
	g, y := p.Graph(t.Context(), 6, everyPoint), uniform(3, 45).Data[:45]
	for _, text := range []string{"se", "matern12 + matern32 + linear", "matern52 * (linear + constant) * se", "rq + white", "periodic * matern12"} {
		k := parsed(t, text)
		at := func(theta []float64) Likelihood {
			o := Observed{slices.Clone(y), slices.Repeat([]float64{0.1 * math.Exp(2*theta[len(theta)-2])}, len(y))}
			floats.AddConst(-theta[len(theta)-1], o.Value)
			return g.Likelihood(t.Context(), Prior{k.With(theta), 1e-3}, o)
		}
		theta := append(k.Values(), 0, 0)
		got, want := at(theta).Gradient, fd.Gradient(nil, func(x []float64) float64 { return at(x).Value }, theta, &fd.Settings{Formula: fd.Central})
		for _, i := range append(k.Free(), len(theta)-2, len(theta)-1) {
			if !(math.Abs(got[i]-want[i]) < 1e-5) {
				t.Errorf("%s, coordinate %d: got %g, want %g", text, i, got[i], want[i])
			}
		}
	}
}

// With fewer knots than points, the marginals, the determinant and the gradient are those of the prior that the
// conditionals define, written out as a matrix.
func TestKnotsAgainstDenseAlgebra(t *testing.T) {
	const n = 60
	ctx, k := t.Context(), parsed(t, "matern32")
	l, _ := NewLatent(ctx, Arrange(ctx, uniform(4, n), []float64{1, 1}, true), 20, 6, 1e9)
	shift, precision := uniform(5, n).Data[:n], uniform(6, n).Data[:n]
	floats.Scale(30, precision)
	given := func(theta []float64) *Posterior {
		p, _ := l.Under(ctx, Prior{k.With(theta), 1e-6})
		q, _ := p.Given(ctx, shift, precision)
		return q
	}
	q, root, a, logDet := given(k.Values()), dense.New(n, n), dense.New(n, n), 0.0
	for target, id := range l.targets {
		for j, member := range append(slices.Clone(l.parentsOf(target)), id) {
			root.Set(target, int(member), q.row(target)[j])
		}
		logDet -= 2 * math.Log(root.At(target, int(id)))
		a.Set(target, target, precision[target])
	}
	dense.Serial.Syrk(1, root.T(), 1, a)
	dense.Serial.Cholesky(a)
	mean := slices.Clone(shift)
	dense.Serial.CholeskySolveVec(a, mean)
	got := append([]float64{q.LogDet, q.VarianceOf(shift)}, slices.Concat(q.Mean, q.Variance)...)
	want := append([]float64{logDet + dense.CholeskyLogDet(a), floats.Dot(shift, mean)}, mean...)
	dense.Serial.CholeskyInverse(a)
	for i := range n {
		want = append(want, a.At(i, i))
	}
	got = append(got, q.Slopes(ctx).Gradient[:3]...)
	want = append(want, fd.Gradient(nil, func(theta []float64) float64 {
		q := given(theta)
		return (floats.Dot(shift, q.Mean) - q.LogDet) / 2
	}, k.Values(), &fd.Settings{Formula: fd.Central, Step: 1e-4})...)
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got  %.6f\nwant %.6f", got, want)
	}

	x, variance := uniform(7, 9), make([]float64, 9)
	q.Field().Marginals(make([]float64, 9), variance, x)
	joint := q.Field().Covariance(ctx, x, dense.Matrix{})
	for i, v := range variance {
		if !(math.Abs(joint.At(i, i)-v) < 1e-9) {
			t.Errorf("row %d has the variance %g alone, and %g jointly", i, v, joint.At(i, i))
		}
	}
}
