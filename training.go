package vgauss

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// training is the rows that a model was fitted to.
type training struct {
	source   *rows.Local
	weight   []float64       // nil means ones
	tableRow func(i int) int // where row i stood in the user's table, from 0
}

func trainingOf(e *formula.Encoded) training { return training{e.Source, counted(e), e.TableRow} }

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

// recognize returns the rows of t, having checked that they are the training rows, in any order.
func (m *Model) recognize(ctx context.Context, t *table.Table) (training, error) {
	observed, err := m.observe(ctx, t)
	if err != nil {
		return training{}, err
	}
	return trainingOf(observed), m.recognizeRows(ctx, observed)
}

func (m *Model) recognizeRows(ctx context.Context, observed *formula.Encoded) error {
	if observed.Len() != m.record.Rows {
		return fmt.Errorf("%w: it had %d, and the data has %d that it can use", errOtherRows, m.record.Rows, observed.Len())
	}
	if observed.NewGroups > 0 || observed.Beyond {
		return errOtherRows
	}
	same, err := m.sameRows(ctx, observed)
	if err == nil && !same {
		err = errOtherRows
	}
	return err
}

func (m *Model) sameRows(ctx context.Context, observed *formula.Encoded) (bool, error) {
	if stored := m.record.Checksum; stored != nil {
		checksum, err := m.recipe.Checksum(ctx, observed.Source)
		return checksum.Matches(*stored, observed.Len()), err
	}
	// A file of format 1 has no checksum. It knows its rows by their leave-one-out density at the mode, or else by
	// their mean target and their fitted range.
	same := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(1+math.Abs(b)) }
	if stored := m.record.Checks.LOO; stored != nil {
		held, err := m.leaveOneOut(ctx, posterior.New(m.posterior.Mode, nil, nil), trainingOf(observed), nil)
		loo := held.total()
		return loo != nil && same(loo.ELPD, stored.ELPD), err
	}
	if observed.Trials == nil && m.classes == nil {
		return same(m.userValue(stat.Mean(observed.Y, observed.Weight)), m.record.TargetMean), nil
	}
	found, err := m.latentRange(ctx, observed.Source)
	stored := m.record.Checks.LatentRange
	return stored == nil || same(found[0], stored[0]) && same(found[1], stored[1]), err
}

// holdOut is leaveOneOut for the model's own posterior. Where that is not possible, the densities are nil.
func (m *Model) holdOut(ctx context.Context, t training) (heldOut, error) {
	held, err := m.leaveOneOut(ctx, m.posterior, t, nil)
	if errors.Is(err, posterior.ErrNoCavity) {
		err = nil
	}
	return held, err
}
