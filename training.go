package vgauss

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/table"
)

// training is the rows that a model was fitted to.
type training struct {
	source   *rows.Local
	weight   []float64       // nil means ones
	tableRow func(i int) int // where row i stood in the user's table, from 0
}

func trainingOf(e *formula.Encoded) training { return training{e.Source, e.Weight, e.TableRow} }

func (t training) len() int {
	n, _ := t.source.Dims()
	return n
}

// followedBy appends later rows, numbered on from the end of a table of the given length.
func (t training) followedBy(later training, tableRows int) training {
	return training{rows.Join(t.source, later.source), slices.Concat(t.weight, later.weight), func(i int) int {
		if i < t.len() {
			return t.tableRow(i)
		}
		return tableRows + later.tableRow(i-t.len())
	}}
}

var errOtherRows = errors.New("the model was not fitted to these rows")

// recognize returns the rows of t, each held out if the model allows, having checked that they are
// the training rows, in any order.
func (m *Model) recognize(ctx context.Context, t *table.Table) (heldOut, error) {
	observed, err := observe(ctx, m.recipe, m.posterior.Site(), t)
	if err != nil {
		return heldOut{}, err
	}
	return m.recognizeRows(ctx, observed)
}

func (m *Model) recognizeRows(ctx context.Context, observed *formula.Encoded) (heldOut, error) {
	if observed.Len() != m.record.Rows {
		return heldOut{}, fmt.Errorf("%w: it had %d, and the data has %d that it can use", errOtherRows, m.record.Rows, observed.Len())
	}
	held, err := m.leaveOneOut(ctx, trainingOf(observed), nil)
	if errors.Is(err, fit.ErrNoCavity) {
		return heldOut{training: held.training}, nil
	}
	// Only the training rows give back the leave-one-out density that the fit found.
	if stored := m.record.Checks.LOO; err == nil && stored != nil {
		if loo := held.total(); loo == nil || math.Abs(loo.ELPD-stored.ELPD) > 1e-6*(1+math.Abs(stored.ELPD)) {
			err = errOtherRows
		}
	}
	return held, err
}
