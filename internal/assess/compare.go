package assess

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/table"
)

// Entrant is a model to compare with others.
type Entrant struct {
	*Model
	Name        string
	Rows        int // that it was fitted to
	LogEvidence float64
	HoldOut     func() (HeldOut, error)

	held     HeldOut
	standing Standing
}

// HeldOut describes each training row given all the others.
type HeldOut struct {
	LogDensity []float64 // nil if the model has no leave-one-out
	Weight     []float64
	TableRow   func(i int) int
}

// Comparison is a ranking, the best first. The root package's types of the same names describe the fields.
type Comparison struct {
	Models             []Standing
	EvidenceComparable bool
	Notes              []string
}

// Standing is one model's place in a comparison.
type Standing struct {
	Name                               string
	ELPD, SE, Difference, DifferenceSE *float64
	LogEvidence                        float64
	IsLowerBound                       bool
}

// Compare ranks models of the same targets in the same rows by their leave-one-out density.
func Compare(field []Entrant) (*Comparison, error) {
	for i := range field {
		if err := field[i].enter(&field[0]); err != nil {
			return nil, fmt.Errorf("cannot compare %s: %w", field[i].Name, err)
		}
	}
	slices.SortStableFunc(field, func(a, b Entrant) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(b.LogEvidence, a.LogEvidence))
	})
	c := &Comparison{EvidenceComparable: true, Notes: []string{}}
	for _, e := range field {
		c.add(e, field[0])
	}
	return c, nil
}

// enter leaves out each of the entrant's rows, having checked that it answers the same question as the first.
func (e *Entrant) enter(first *Entrant) (err error) {
	if err := e.sameQuestion(first); err != nil {
		return err
	}
	if e.held, err = e.HoldOut(); err != nil {
		return err
	}
	var sum diagnose.LeaveOneOut
	for i, density := range e.held.LogDensity {
		sum.Add(i, density, valueOr(e.held.Weight, i, 1))
	}
	e.standing = Standing{Name: e.Name, LogEvidence: e.LogEvidence, IsLowerBound: e.Posterior.Mode.Report().IsLowerBound}
	if total := sum.ELPD(); isFinite(total.Value + total.SE) {
		e.standing.ELPD, e.standing.SE = &total.Value, &total.SE
	}
	return e.sameObservations(first)
}

func (e *Entrant) rank() float64 {
	if e.standing.ELPD == nil {
		return math.Inf(-1)
	}
	return *e.standing.ELPD
}

func (c *Comparison) add(e, best Entrant) {
	note := func(text string) { c.Notes = append(c.Notes, e.Name+" "+text) }
	if e.standing.ELPD == nil {
		note("has no leave-one-out, so it comes last whatever its merit")
	} else {
		difference, skipped := diagnose.Difference(e.held.LogDensity, best.held.LogDensity, best.held.Weight)
		e.standing.Difference, e.standing.DifferenceSE = &difference.Value, &difference.SE
		if skipped > 0 {
			note(fmt.Sprintf("is measured against the best without %d rows that cannot be left out", skipped))
		}
	}
	if p, ok := e.Posterior.Mode.(*model.Conditional); ok && p.Prior() == "flat" {
		c.EvidenceComparable = false
		note("has a flat prior, so its evidence is not comparable")
	} else if !e.standing.IsLowerBound {
		c.EvidenceComparable = false
		note("was fitted by a method that gives no bound, so its evidence is not comparable")
	}
	c.Models = append(c.Models, e.standing)
}

func (e *Entrant) sameQuestion(first *Entrant) error {
	kind := map[bool]string{true: "a probability", false: "a density"}
	switch a, b := first.Recipe.Target, e.Recipe.Target; {
	case table.Fold(a.Name) != table.Fold(b.Name):
		return fmt.Errorf("its target is %q, and the first model's is %q", b.Name, a.Name)
	case first.traits.Target.Discrete() != e.traits.Target.Discrete():
		return fmt.Errorf("it gives each target %s, and the first model gives %s", kind[e.traits.Target.Discrete()], kind[first.traits.Target.Discrete()])
	case first.Rows != e.Rows:
		return fmt.Errorf("it was fitted to different rows: %d, and the first model to %d", e.Rows, first.Rows)
	}
	return nil
}

func (e *Entrant) sameObservations(first *Entrant) error {
	a, b := first.held, e.held
	for i := range e.Rows {
		if a.TableRow(i) != b.TableRow(i) {
			return fmt.Errorf("it was fitted to different rows: only one of it and the first model uses row %d", min(a.TableRow(i), b.TableRow(i))+1)
		}
		if valueOr(a.Weight, i, 1) != valueOr(b.Weight, i, 1) {
			return errors.New("its weights differ from the first model's")
		}
	}
	return nil
}
