package vgauss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/table"
)

// Comparison ranks models by how well each predicts every training row from all the others.
type Comparison struct {
	Models []Standing `json:"models"` // the best first
	// EvidenceComparable is false if some evidence is no bound or has no meaning. Notes says why.
	EvidenceComparable bool     `json:"evidence_comparable"`
	Notes              []string `json:"notes"`
}

// Standing is one model's place in a comparison. Its leave-one-out figures are nil if the model
// has none.
type Standing struct {
	Name string   `json:"name"`
	ELPD *float64 `json:"elpd"`
	SE   *float64 `json:"se"`
	// Difference is ELPD less the best model's, and its standard error is that of the rows' paired
	// differences.
	Difference   *float64 `json:"elpd_diff"`
	DifferenceSE *float64 `json:"se_diff"`
	LogEvidence  float64  `json:"log_evidence"`
	IsLowerBound bool     `json:"is_lower_bound"`
}

type contender struct {
	Standing
	model *Model
	held  heldOut
}

// Compare compares models, known by the given names, that were all fitted to the same targets in
// the same rows of training.
func Compare(ctx context.Context, training *table.Table, names []string, models []*Model) (*Comparison, error) {
	if len(models) < 2 || len(names) != len(models) {
		return nil, errors.New("a comparison needs at least two models, and a name for each")
	}
	field := make([]contender, len(models))
	for i, m := range models {
		err := sameQuestion(models[0], m)
		if err == nil {
			field[i], err = m.contend(ctx, training, names[i])
		}
		if err == nil {
			err = sameObservations(field[0], field[i])
		}
		if err != nil {
			return nil, fmt.Errorf("cannot compare %s: %w", names[i], err)
		}
	}
	slices.SortStableFunc(field, func(a, b contender) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.LogEvidence, a.LogEvidence))
	})
	c := &Comparison{EvidenceComparable: true, Notes: []string{}}
	for _, entrant := range field {
		c.add(entrant, field[0])
	}
	return c, nil
}

func (c contender) rank() float64 {
	if c.ELPD == nil {
		return math.Inf(-1)
	}
	return *c.ELPD
}

func (c *Comparison) add(entrant, best contender) {
	note := func(text string) { c.Notes = append(c.Notes, entrant.Name+" "+text) }
	if entrant.ELPD == nil {
		note("has no leave-one-out, so it comes last whatever its merit")
	} else {
		difference, skipped := diagnose.Difference(entrant.held.logDensity, best.held.logDensity, best.held.weight)
		entrant.Difference, entrant.DifferenceSE = &difference.Value, &difference.SE
		if skipped > 0 {
			note(fmt.Sprintf("is measured against the best without %d rows that cannot be left out", skipped))
		}
	}
	if p, ok := entrant.model.posterior.Mode.(*linear.Conditional); ok && p.Prior() == "flat" {
		c.EvidenceComparable = false
		note("has a flat prior, so its evidence is not comparable")
	} else if !entrant.IsLowerBound {
		c.EvidenceComparable = false
		note("was fitted by a method that gives no bound, so its evidence is not comparable")
	}
	c.Models = append(c.Models, entrant.Standing)
}

func (m *Model) contend(ctx context.Context, training *table.Table, name string) (contender, error) {
	known, err := m.recognize(ctx, training)
	if err != nil {
		return contender{}, err
	}
	held, err := m.holdOut(ctx, known)
	c := contender{Standing{Name: name, LogEvidence: m.logEvidence(), IsLowerBound: m.posterior.Mode.Report().IsLowerBound}, m, held}
	if loo := held.total(); loo != nil {
		c.ELPD, c.SE = &loo.ELPD, &loo.SE
	}
	return c, err
}

func sameQuestion(first, m *Model) error {
	kind := map[bool]string{true: "a probability", false: "a density"}
	switch a, b := first.recipe.Target, m.recipe.Target; {
	case table.Fold(a.Name) != table.Fold(b.Name):
		return fmt.Errorf("its target is %q, and the first model's is %q", b.Name, a.Name)
	case first.traits.Target.Discrete() != m.traits.Target.Discrete():
		return fmt.Errorf("it gives each target %s, and the first model gives %s", kind[m.traits.Target.Discrete()], kind[first.traits.Target.Discrete()])
	case first.record.Rows != m.record.Rows:
		return fmt.Errorf("it was fitted to different rows: %d, and the first model to %d", m.record.Rows, first.record.Rows)
	}
	return nil
}

func sameObservations(first, c contender) error {
	a, b := first.held, c.held
	for i := range a.len() {
		if a.tableRow(i) != b.tableRow(i) {
			return fmt.Errorf("it was fitted to different rows: only one of it and the first model uses row %d", min(a.tableRow(i), b.tableRow(i))+1)
		}
		if valueOr(a.weight, i, 1) != valueOr(b.weight, i, 1) {
			return errors.New("its weights differ from the first model's")
		}
	}
	return nil
}
