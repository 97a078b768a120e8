package vgauss_test

import (
	"errors"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/covar"
)

func TestUpdateMatchesAFreshFit(t *testing.T) {
	const kernel = "se(lengthscale=9, amplitude=5)"
	for name, c := range map[string]struct {
		options      vgauss.Options
		n            int
		needPrevious bool
	}{
		"gaussian":  {of("real", vgauss.Options{Likelihood: "gaussian(scale=1)", Prior: "normal(scale=9)"}), 1000, false},
		"logistic":  {of("class", vgauss.Options{Prior: "normal(scale=1)"}), 1000, true},
		"student_t": {of("real", vgauss.Options{Likelihood: "student_t(scale=1)", Prior: "normal(scale=9)"}), 1000, true},
		"poisson":   {of("count", vgauss.Options{Likelihood: "poisson", Prior: "normal(scale=1)"}), 1000, true},
		"gp":        {of("real", vgauss.Options{Model: "gp", Likelihood: "gaussian(scale=1)", Kernel: kernel}), 200, false},
		"gp class":  {of("class", vgauss.Options{Model: "gp", Kernel: kernel}), 200, false},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.NoStandardize = true // so that both fits have the same scaling
			data := simulate(31, c.n)
			previous, added := data.Slice(0, c.n*99/100), data.Slice(c.n*99/100, c.n)
			old := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), previous, c.options)))))
			updated, err := old.Update(t.Context(), added, nil)
			if c.needPrevious != errors.Is(err, vgauss.ErrNeedPrevious) {
				t.Fatalf("without the previous rows: %v", err)
			}
			fresh := must(vgauss.Fit(t.Context(), data, c.options))
			if c.needPrevious {
				updated = must(old.Update(t.Context(), added, previous))
				near(t, "elpd", summarize(updated).LOO.ELPD, summarize(fresh).LOO.ELPD, 1e-4)
			}
			got, want := summarize(updated), summarize(fresh)
			allNear(t, "prediction", predicted(t, updated, added), predicted(t, fresh, added), 1e-6)
			near(t, "evidence", got.LogEvidence, want.LogEvidence, 1e-6)
			near(t, "nmse", must(updated.Score(t.Context(), added, 0.9)).NMSE, must(fresh.Score(t.Context(), added, 0.9)).NMSE, 1e-6)
			if got.Rows != c.n || c.needPrevious && 2*got.Evaluations > want.Evaluations {
				t.Errorf("%d rows in %d evaluations; a fresh fit takes %d", got.Rows, got.Evaluations, want.Evaluations)
			}
		})
	}
}

func TestEveryModelUpdates(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		previous, added := simulate(32, 50), simulate(33, 50)
		old := must(vgauss.Fit(t.Context(), previous, c.options))
		updated := must(vgauss.Decode(fileOf(must(old.Update(t.Context(), added, previous)))))
		before, after := must(old.Score(t.Context(), added, 0.9)).NLPD, must(updated.Score(t.Context(), added, 0.9)).NLPD
		if s := summarize(updated); s.Rows != 100 || !s.Converged || !(after < before) {
			t.Errorf("%d rows, converged %v; the loss on the added rows went from %v to %v", s.Rows, s.Converged, before, after)
		}
	})
}

func TestUpdateRefuses(t *testing.T) {
	previous, added := simulate(34, 50), simulate(35, 5)
	m := must(vgauss.Fit(t.Context(), previous, of("class", vgauss.Options{})))
	if _, err := m.Update(t.Context(), added, simulate(36, 50)); err == nil || !strings.Contains(err.Error(), "not fitted to these rows") {
		t.Errorf("other previous rows: %v", err)
	}
	column(added, "kind").Levels[0] = "new"
	if _, err := m.Update(t.Context(), added, previous); err == nil || !strings.Contains(err.Error(), `row 1, column "kind"`) {
		t.Errorf("a new level: %v", err)
	}
}

// halves is a form from outside the module: the first two coefficients are independent of the others.
type halves struct{}

func (halves) String() string { return "halves" }

func (halves) Best(a mat.Symmetric) (mat.Symmetric, bool) {
	blocks := mat.NewSymDense(a.SymmetricDim(), nil)
	blocks.CopySym(a)
	for j := 2; j < a.SymmetricDim(); j++ {
		blocks.SetSym(0, j, 0)
		blocks.SetSym(1, j, 0)
	}
	var factor mat.Cholesky
	return blocks, factor.Factorize(blocks) && factor.InverseTo(blocks) == nil
}

func TestUpdateKeepsTheFormAndKnowsItsRows(t *testing.T) {
	previous, added := simulate(37, 80), simulate(38, 20)
	forged := simulate(37, 80)
	column(forged, "a").Numbers[5]++
	full := summarize(must(vgauss.Fit(t.Context(), previous, vgauss.Options{Formula: "class ~ a * b", Prior: "normal(scale=1)"})))
	for _, form := range []covar.Form{covar.Diagonal{}, must(covar.NewMask([][]int{{1}, {}, {3}, {}})), halves{}} {
		o := vgauss.Options{Formula: "class ~ a * b", Prior: "normal(scale=1)"}
		o.Custom.Covariance = form
		old := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), previous, o)))))
		if gap := full.LogEvidence - summarize(old).LogEvidence; gap <= 0 || gap > 1 {
			t.Errorf("%v: the bound is %v below the full form's", form, gap)
		}
		if _, err := old.Update(t.Context(), added, forged); err == nil || !strings.Contains(err.Error(), "not fitted to these rows") {
			t.Errorf("%v, with one value changed: %v", form, err)
		}
		if s := summarize(must(old.Update(t.Context(), added, previous))); s.Rows != 100 || !s.Converged {
			t.Errorf("%v: %d rows, converged %v", form, s.Rows, s.Converged)
		}
	}
}
