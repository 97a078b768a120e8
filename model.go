package vgauss

import (
	"context"
	"sync"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Model is a fitted model. It never changes, and is safe for concurrent use.
type Model struct {
	record    record
	recipe    *formula.Recipe
	posterior *posterior.Posterior
	traits    site.Traits
	inputs    []formula.Input
	classes   []string
	seconds   *Seconds // nil unless it was fitted in this process

	coefficients func() *model.Table // nil for a model that has none
	servers      sync.Pool
}

// record is what a model file holds beside the posterior.
type record struct {
	Model       string            `json:"model"`
	Formula     string            `json:"formula,omitempty"` // as it was given; format 1 has none
	Recipe      *formula.Recipe   `json:"recipe"`
	Conventions table.Conventions `json:"conventions"`
	Rows        int               `json:"rows"`
	Weight      float64           `json:"weight"`               // of those rows
	LogWeight   float64           `json:"log_weight,omitempty"` // the sum of their precisions' logarithms
	Censored    float64           `json:"censored,omitempty"`   // the part of that weight whose target was not seen
	TargetMean  float64           `json:"target_mean"`          // over those rows
	Checksum    *formula.Checksum `json:"checksum,omitempty"`   // of those rows; format 1 has none
	DataNotes   []string          `json:"data_notes"`
	Checks      checks            `json:"checks"`
}

func newModel(r record, p *posterior.Posterior) *Model {
	m := &Model{
		record: r, recipe: r.Recipe, posterior: p,
		traits: p.Mode.Site().Traits(), inputs: r.Recipe.Inputs(false), classes: r.Recipe.Classes(),
	}
	if m.traits.Target == site.Binary && m.classes == nil {
		m.classes = []string{"0", "1"} // of one trial
	}
	m.servers.New = func() any { return &server{Predictor: p.NewPredictor(), row: m.recipe.NewRow()} }
	m.coefficients = sync.OnceValue(func() *model.Table { return model.NewTable(p) })
	return m
}

// Input is a column that a model reads.
type Input struct {
	Name   string
	Kind   table.Kind
	Levels []string // of text; the empty label stands for a missing value
}

// Inputs returns the columns that prediction reads and, if observed is set, then those that only
// scoring needs: the target, weights and trials.
func (m *Model) Inputs(observed bool) []Input {
	var inputs []Input
	for _, in := range m.recipe.Inputs(observed) {
		inputs = append(inputs, Input{in.Name, in.Kind, in.Levels})
	}
	return inputs
}

// Features returns the number of sparse features that the model reads beside its inputs.
func (m *Model) Features() int {
	count, _ := m.recipe.Features()
	return count
}

// Conventions returns how the training file wrote its numbers, dates and indices. They settle new
// data that is ambiguous by itself.
func (m *Model) Conventions() table.Conventions { return m.record.Conventions }

// Missing returns "drop" or "impute" if the fit was given that option, and otherwise "".
func (m *Model) Missing() string { return m.recipe.MissingPolicy() }

// Classes returns the labels of a classifier's classes, the positive of two last, or else nil.
func (m *Model) Classes() []string { return m.classes }

// Traits describes the likelihood: its link, and the kind of target.
func (m *Model) Traits() site.Traits { return m.traits }

// WithThreads limits every call made under the returned context to n threads.
func WithThreads(ctx context.Context, n int) context.Context { return parallel.WithThreads(ctx, n) }

// userValue takes a scaled target or latent value to the user's units.
func (m *Model) userValue(scaled float64) float64 { return m.recipe.UserValue(scaled) }
