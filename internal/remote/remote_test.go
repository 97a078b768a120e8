package remote_test

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/remote"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// example has three inputs, of which g has levels that only the last rows hold, and four targets.
func example(n int) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	numbers, groups := make([][]float64, 6), make([]string, n)
	for i := range n {
		u, v, group := random.NormFloat64(), 100+10*random.NormFloat64(), random.IntN(2+4*i/n)
		y := math.Sin(u) + (v-100)/20 + 0.2*float64(group) + 0.3*random.NormFloat64()
		grade := min(max(math.Round(y+1), 0), 2)
		for j, value := range []float64{u, v, y, min(grade, 1), grade, math.Round(math.Exp(y))} {
			numbers[j] = append(numbers[j], value)
		}
		groups[i] = fmt.Sprint("g", group)
	}
	columns := []table.Column{table.Strings("g", groups)}
	for j, name := range []string{"u", "v", "y", "flag", "grade", "count"} {
		columns = append(columns, table.Numbers(name, numbers[j]))
	}
	return must(table.New(columns...))
}

// open cuts t into uneven partitions, the first of them empty. Before every request one of them is
// lost and made again, and two replies are merged on the way.
func open(t *table.Table) remote.Transport {
	n, calls := t.Len(), 0
	cuts := []int{0, 0, 1, n / 4, n / 3, n}
	partitions := make([]*remote.Partition, len(cuts)-1)
	return func(ctx context.Context, request []byte) ([][]byte, error) {
		calls++
		replies := make([][]byte, len(partitions))
		for i := range partitions {
			if partitions[i] == nil || i == calls%len(partitions) {
				partitions[i] = remote.NewPartition(t.Slice(cuts[i], cuts[i+1]))
			}
			replies[i] = must(partitions[i].Answer(ctx, request))
		}
		return slices.Replace(replies, 2, 4, must(remote.Merge(ctx, replies[2:4]))), nil
	}
}

func TestFitsEqualLocalOnes(t *testing.T) {
	data := example(400)
	data.Columns[1].Numbers[7] = math.NaN()
	for _, c := range []struct {
		options   vgauss.Options
		tolerance float64
	}{
		{vgauss.Options{Formula: "y ~ u + v + g"}, 1e-8},
		{vgauss.Options{Formula: "flag ~ poly(u, 2) * v + g"}, 1e-8},
		{vgauss.Options{Formula: "flag ~ u + I(1 / u^4) + g", Weights: "v", WeightKind: "sampling", Correct: "never"}, 1e-6}, // with wild values
		{vgauss.Options{Formula: "y ~ u + (1 | g) + (1 | grade)", SE: "v", Intervals: "robust"}, 1e-5},
		{vgauss.Options{Formula: "flag ~ u + v", Method: "laplace"}, 1e-8},
		{vgauss.Options{Formula: "flag ~ u + v", Method: "vb"}, 1e-8},
		{vgauss.Options{Formula: "flag ~ u + v", Covariance: "diagonal"}, 1e-3},
		{vgauss.Options{Formula: "y ~ u + v", Likelihood: "student_t", Prior: "laplace"}, 1e-5},
		{vgauss.Options{Formula: "y ~ u + (1 | g)"}, 1e-5},
		{vgauss.Options{Formula: "count ~ u + v", Likelihood: "negative_binomial"}, 1e-5},
		{vgauss.Options{Formula: "Surv(v / 2, v, flag + 1) ~ u + strata(g)", Likelihood: "weibull", Correct: "never"}, 1e-5},
		{vgauss.Options{Formula: "grade ~ u + v", Likelihood: "ordinal"}, 1e-5},
		{vgauss.Options{Formula: "grade ~ u + v", Likelihood: "softmax"}, 1e-8},
		{vgauss.Options{Formula: "y ~ u + v", Model: "gp", Inducing: 8, MaxIterations: 10}, 1e-4},
		{vgauss.Options{Formula: "I((y - sin(u)) * exp(u / 2)) ~ u", Model: "gp", Kernel: "se", Inducing: 16, Transform: "none"}, 1e-3}, // whose noise varies
		{vgauss.Options{Formula: "flag ~ u", Model: "gp", Inducing: 5, MaxIterations: 5}, 1e-4},
		{vgauss.Options{Formula: "y ~ u + v", Model: "vdmgp", Inducing: 6, MaxIterations: 5}, 1e-4},
		{vgauss.Options{Formula: "y ~ u + v", Model: "spgp-dr", Inducing: 6, MaxIterations: 5}, 1e-4},
	} {
		o := c.options
		t.Run(o.Formula+" "+o.Model+o.Likelihood+o.Method+o.Covariance, func(t *testing.T) {
			ctx := t.Context()
			local := must(vgauss.Fit(ctx, data, o))
			spread, err := vgauss.FitRemote(ctx, open(data), o)
			if err != nil {
				t.Fatal(err)
			}
			describe := func(m *vgauss.Model) []any {
				s := must(m.Summary(0.9))
				return []any{s.Rows, s.LogEvidence, s.Coefficients, must(m.Predict(ctx, data.Slice(0, 20), 0.9)).Rows}
			}
			if diff := cmp.Diff(describe(local), describe(spread), cmpopts.EquateApprox(c.tolerance, c.tolerance), cmpopts.EquateNaNs()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

type gramPass struct{ Columns int }

func init() { gob.Register(gramPass{}) }

func (p gramPass) Size() int { return p.Columns * p.Columns }

func (p gramPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	rows.AddGram(dense.ByRow(p.Columns, p.Columns, reply), b.X, b.Y)
}

func TestSumsAndSamplesEqualLocalOnes(t *testing.T) {
	ctx, data := t.Context(), example(3000)
	for _, terms := range []string{"u + v + g", "u + (1 | g)", "g"} { // dense, sparse, and with repeated rows
		recipe := must(must(formula.Examine(ctx, formula.Request{Formula: "count ~ " + terms}, data)).Recipe(formula.Measurement))
		describe := func(source rows.Source) (all []any) {
			n, columns := source.Dims()
			for _, size := range []int{1, 50, 2 * n} {
				sample := must(source.Sample(ctx, size, 3))
				all = append(all, rows.AsDense(sample.X).Data, sample.Y)
			}
			return append(all, n, columns, must(source.Sum(ctx, gramPass{columns})))
		}
		spread := must(must(remote.Open(ctx, open(data))).Rows(ctx, recipe, site.Gaussian(1)))
		if diff := cmp.Diff(describe(must(recipe.Observations(ctx, data)).Source), describe(spread), cmpopts.EquateApprox(1e-10, 1e-10)); diff != "" {
			t.Errorf("%s: %s", terms, diff)
		}
	}
}

func TestFirstFaultKeepsItsRow(t *testing.T) {
	data := example(400)
	data.Columns[6].Numbers[110], data.Columns[6].Numbers[300] = -1, -1
	_, err := vgauss.FitRemote(t.Context(), open(data), vgauss.Options{Formula: "count ~ u", Likelihood: "poisson"})
	if fault, ok := errors.AsType[*vgauss.DataError](err); !ok || fault.Row != 111 || fault.Column != "count" {
		t.Errorf("got %v, want a fault in row 111 of count", err)
	}
}

func TestSolversThatNeedLocalRowsSaySo(t *testing.T) {
	_, err := vgauss.FitRemote(t.Context(), open(example(100)), vgauss.Options{Formula: "flag ~ u", Method: "ep"})
	if _, ok := errors.AsType[*vgauss.UsageError](err); !ok {
		t.Errorf("got %v, want a usage error", err)
	}
}

func TestBrokenTransport(t *testing.T) {
	lost := errors.New("lost")
	if _, err := remote.Open(t.Context(), func(context.Context, []byte) ([][]byte, error) { return nil, lost }); !errors.Is(err, lost) {
		t.Errorf("got %v, want the transport's error", err)
	}
	for _, replies := range [][][]byte{nil, {[]byte("noise")}} {
		if _, err := remote.Open(t.Context(), func(context.Context, []byte) ([][]byte, error) { return replies, nil }); err == nil {
			t.Errorf("the replies %q were accepted", replies)
		}
	}
}
