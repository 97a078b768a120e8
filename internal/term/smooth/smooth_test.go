package smooth

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/rows"
)

// answer has each half of the points answer the open questions, as partitions do.
func answer(t *testing.T, d *Data, at Points, weights []float64) {
	answers := make([]Answer, len(d.Questions))
	for q := range answers {
		for _, half := range [][2]int{{0, at.Len / 2}, {at.Len / 2, at.Len}} {
			var own, received Answer
			var wire bytes.Buffer
			if weights == nil {
				weights = slices.Repeat([]float64{1}, at.Len)
			}
			own.Add(&d.Questions[q], at.Slice(half[0], half[1]), weights[half[0]:half[1]])
			if gob.NewEncoder(&wire).Encode(own) != nil || gob.NewDecoder(&wire).Decode(&received) != nil {
				t.Fatal("an answer cannot be sent")
			}
			answers[q].Merge(received)
		}
	}
	d.Absorb(answers)
}

func learn(t *testing.T, kind string, arguments map[string]Argument, at Points) *Term {
	t.Helper()
	d := &Data{Inputs: []string{"x", "z", "u"}[:len(at.X)], Neighbours: func() ([][2]int32, error) { return [][2]int32{{1, 0}, {2, 1}, {5, 4}}, nil }}
	if at.Level != nil {
		d.Levels = make([]string, 6)
	}
	term, err := New(Call{Kind: kind, Inputs: d.Inputs, Arguments: arguments})
	for ; err == nil && !term.Learned; answer(t, d, at, nil) {
		err = term.Ask(d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return term
}

func line(x ...float64) Points { return Points{Len: len(x), X: [][]float64{x}} }

func numbers(values ...float64) Argument { return Argument{Numbers: values} }

// columnsAt returns the rows of a basis, end to end.
func columnsAt(b Basis, at Points) []float64 {
	columns, entries := b.Size()
	index, values, all := make([]int32, at.Len*entries), make([]float64, at.Len*entries), make([]float64, at.Len*columns)
	b.Fill(index, values, at, new(rows.Scratch))
	for e, j := range index {
		if e%entries > 0 && j <= index[e-1] {
			panic("the columns do not rise")
		}
		all[e/entries*columns+int(j)] = values[e]
	}
	return all
}

// The values are those of predict in R's package splines.
func TestRegressionSplinesAreRs(t *testing.T) {
	x := line(1, 2, 2.5, 4, 7, 7.5, 9, 13, 14, 20)
	for _, c := range []struct {
		kind      string
		arguments map[string]Argument
		at        Points
		want      []float64
	}{
		{"ns", map[string]Argument{"df": numbers(3)}, line(-1, 5, 25), []float64{
			0.1740582833, -0.4272339682, 0.2531756848, -0.1084347666, 0.5992920348, -0.3546730577, -0.7423146474, 0.4584086799, 1.2839059675,
		}},
		{"bs", map[string]Argument{"df": numbers(5)}, line(-1, 5, 25), []float64{
			-4.282407407, 0.67032163743, -0.01754385965, 0, 0, 0.2, 0.66381578947, 0.13540296053, 0.00078125, 0,
			0, -0.03738038278, 0.57247206666, -2.612477108, 3.077385424,
		}},
		{"bs", map[string]Argument{"degree": numbers(1), "knots": numbers(6, 3), "Boundary.knots": numbers(0, 30)}, line(0.5, 5, 25), []float64{
			1.0 / 6, 0, 0, 1.0 / 3, 2.0 / 3, 0, 0, 5.0 / 24, 19.0 / 24,
		}},
	} {
		if got := columnsAt(learn(t, c.kind, c.arguments, x), c.at); !floats.EqualApprox(got, c.want, 1e-8) {
			t.Errorf("%s %v = %v", c.kind, c.arguments, got)
		}
	}
}

func TestQuantilesAreExactAndCountWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var x, weights, repeated []float64
	for i := range 3000 {
		x, weights = append(x, math.Exp(8*random.NormFloat64())), append(weights, float64(1+i%3))
		repeated = append(repeated, slices.Repeat(x[i:], 1+i%3)...)
	}
	slices.Sort(repeated)
	for _, p := range []float64{0, 0.123, 0.5, 1} {
		d, got := new(Data), 0.0
		for first := true; first || d.Waiting(); first = false {
			answer(t, d, line(x...), weights)
			got = d.Quantile(0, slices.Min(x), slices.Max(x), p)
		}
		place, share := math.Modf(p * float64(len(repeated)-1))
		if want := (1-share)*repeated[int(place)] + share*repeated[min(int(place)+1, len(repeated)-1)]; math.Abs(got/want-1) > 1e-12 {
			t.Errorf("quantile %v = %v, want %v", p, got, want)
		}
	}
}

func TestACycleJoinsSmoothly(t *testing.T) {
	for _, k := range []float64{3, 4, 7} {
		s := learn(t, "s", map[string]Argument{"k": numbers(k), "period": numbers(12)}, line(1, 2, 3, 5, 6, 8, 9, 11))
		const h = 1e-4
		below, at, above := columnsAt(s, line(13-h)), columnsAt(s, line(1)), columnsAt(s, line(-11+h))
		for j := range at {
			if bend := (below[j] - 2*at[j] + above[j]) / (h * h); math.Abs(bend) > 1 || math.Abs(floats.Sum(below)-1) > 1e-12 {
				t.Errorf("k = %v: column %d bends by %v", k, j, bend)
			}
		}
	}
}

// Every prior's determinant, gradient and tangent are checked against dense algebra and differences.
func TestPriorsAgreeWithTheirPrecisions(t *testing.T) {
	for _, name := range Names() {
		kind, random := kinds[name], rand.New(rand.NewPCG(2, 2))
		if !kind.IsPenalized() {
			continue
		}
		at := Points{Len: 18, X: make([][]float64, min(kind.Most, 2))}
		for i := range at.Len {
			for k := range at.X {
				at.X[k] = append(at.X[k], float64(i*(k+1)%19+i/7))
			}
			if kind.Factor > Copies {
				at.Level = append(at.Level, int32(i/6))
			}
		}
		var arguments map[string]Argument
		if name == "te" {
			arguments = map[string]Argument{"k": numbers(4, 5), "bs": {Strings: []string{"cc", "cr"}}}
		}
		term := learn(t, name, arguments, at)
		if kind.Factor == Series && term.Extend([]Point{{X: []float64{-2}}}) != nil {
			t.Fatal(name)
		}
		n, _ := term.Size()
		prior := term.Basis.(Penalized).Prior(Setting{
			Unit: 1, Scale: 1, Level: 1, Inputs: []string{"x", "z"}[:len(at.X)], Means: slices.Repeat([]float64{1 / float64(n)}, n),
		})
		theta, w := make([]float64, len(prior.Parameters())), make([]float64, n)
		for _, v := range [][]float64{theta, w} {
			for i := range v {
				v[i] = random.Float64() - 0.7
			}
		}
		checkPrior(t, name, prior, theta, w)
	}
}

func checkPrior(t *testing.T, name string, prior Prior, theta, w []float64) {
	const h = 1e-5
	i, j := prior.Entries()
	n, mean := len(w), mat.NewVecDense(len(w), w)
	precision := func(p int, shift float64) (q *mat.SymDense, expected float64) {
		moved, values := slices.Clone(theta), make([]float64, len(i))
		moved[p] += shift
		logDet := prior.Precision(values, moved)
		q = mat.NewSymDense(n, nil)
		for e, value := range values {
			q.SetSym(int(i[e]), int(j[e]), value)
		}
		if want, _ := mat.LogDet(q); math.Abs(logDet-want) > 1e-6 {
			t.Errorf("%s: log det = %v, want %v", name, logDet, want)
		}
		return q, (logDet - mat.Inner(mean, q, mean)) / 2
	}
	moments, gradient := make([]float64, len(i)), make([]float64, len(theta))
	for e := range moments {
		moments[e] = w[i[e]] * w[j[e]]
	}
	prior.AddGradient(gradient, theta, moments)
	for p := range theta {
		what := fmt.Sprint(name, " ", prior.Readouts()[p].Name)
		q, _ := precision(p, 0)
		above, high := precision(p, h)
		below, low := precision(p, -h)
		if want := (high - low) / (2 * h); math.Abs(gradient[p]-want) > 1e-5*(1+math.Abs(want)) {
			t.Errorf("%s: gradient %v, want %v", what, gradient[p], want)
		}
		var change mat.Dense
		var pushed, want mat.VecDense
		change.Sub(below, above)
		pushed.MulVec(&change, mean)
		if err := want.SolveVec(q, &pushed); err != nil {
			t.Fatal(err)
		}
		want.ScaleVec(1/(2*h), &want)
		tangent := make([]float64, n)
		if prior.Tangent(tangent, theta, p, w); !floats.EqualApprox(tangent, want.RawVector().Data, 1e-4) {
			t.Errorf("%s: tangent %v, want %v", what, tangent, want.RawVector().Data)
		}
	}
}
