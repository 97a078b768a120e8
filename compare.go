package vgauss

import (
	"context"
	"errors"

	"github.com/vgauss/vgauss/internal/assess"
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

// Compare compares models, known by the given names, that were all fitted to the same targets in
// the same rows of training.
func Compare(ctx context.Context, training *table.Table, names []string, models []*Model) (*Comparison, error) {
	if len(models) < 2 || len(names) != len(models) {
		return nil, errors.New("a comparison needs at least two models, and a name for each")
	}
	field := make([]assess.Entrant, len(models))
	for i, m := range models {
		field[i] = assess.Entrant{Name: names[i], Model: m.subject(), Rows: m.record.Rows, LogEvidence: m.logEvidence()}
		field[i].HoldOut = func() (assess.HeldOut, error) {
			known, err := m.recognize(ctx, training)
			if err != nil {
				return assess.HeldOut{}, err
			}
			held, err := m.holdOut(ctx, known)
			return assess.HeldOut{LogDensity: held.logDensity, Weight: held.weight, TableRow: held.tableRow}, err
		}
	}
	c, err := assess.Compare(field)
	if err != nil {
		return nil, err
	}
	return &Comparison{convert(c.Models, func(s assess.Standing) Standing { return Standing(s) }), c.EvidenceComparable, c.Notes}, nil
}
