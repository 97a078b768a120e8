// Package smooth holds the terms that a formula calls by name, such as s(x) or ar1(t). Each is a [Basis]: it reads its
// arguments, learns what it needs from the training rows, and gives its columns at any point. A [Penalized] one also
// brings their prior; the columns of any other are ordinary ones. Its exported fields are what the model file holds.
//
// A new kind of term is one file here and one entry in kinds.
package smooth

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
)

var kinds = map[string]Kind{
	"s":  {Least: 1, Most: 1, Arguments: []string{"k", "bs", "period"}, Factor: Copies, blank: func() Basis { return new(spline) }},
	"te": {Least: 2, Most: 3, Arguments: []string{"k", "bs", "period"}, Factor: Copies, blank: func() Basis { return new(spline) }},
	"ns": {Least: 1, Most: 1, Arguments: []string{"df", "knots", "Boundary.knots"}, blank: func() Basis { return &regression{Natural: true} }},
	"bs": {Least: 1, Most: 1, Arguments: []string{"df", "knots", "degree", "Boundary.knots"}, blank: func() Basis { return new(regression) }},

	"gp":  {Least: 1, Most: mostProcessInputs, Arguments: []string{"kernel", "k"}, Factor: Copies, blank: func() Basis { return new(process) }},
	"ar1": {Least: 1, Most: 1, Factor: Series, blank: func() Basis { return new(autoregression) }},
	"rw1": {Least: 1, Most: 1, Factor: Series, blank: func() Basis { return new(walk) }},
	"rw2": {Least: 1, Most: 1, Arguments: []string{"k"}, Factor: Series, blank: func() Basis { return new(trend) }},
	"mrf": {Factor: Regions, blank: func() Basis { return new(areal) }},
}

// Kind says how a term is called.
type Kind struct {
	Least, Most int      // its inputs, which are numbers
	Arguments   []string // its constants, in the order in which they may be given without their names
	Factor      FactorUse

	blank func() Basis
}

// FactorUse says what a kind does with a factor.
type FactorUse uint8

const (
	// NoFactor takes none.
	NoFactor FactorUse = iota
	// Copies repeats the term for each level of "by", with hyperparameters of its own, or multiplies it by a number.
	// The basis sees nothing of that.
	Copies
	// Series hands the basis each point's level of "by". New levels may come.
	Series
	// Regions does the same with a factor that is the first argument.
	Regions
)

// Find returns the kind of the given name.
func Find(name string) (kind Kind, ok bool) {
	kind, ok = kinds[name]
	return kind, ok
}

// Names lists the kinds.
func Names() []string { return slices.Sorted(maps.Keys(kinds)) }

// IsPenalized reports whether the kind brings its own prior.
func (k Kind) IsPenalized() bool {
	_, ok := k.blank().(Penalized)
	return ok
}

// Basis is the columns of a term. Once prepared it is safe for concurrent use.
type Basis interface {
	// Parse reads the arguments.
	Parse(c Call) error
	// Learn looks at the training rows. It is called again from the start for as long as it leaves d waiting.
	Learn(d *Data) error
	// Prepare derives what Fill needs from the stored fields. It reports false if they are damaged.
	Prepare(inputs int) bool
	// Size returns the number of columns, and of the entries in each row. Ordinary columns know it once parsed.
	Size() (columns, entries int)
	// Fill writes the entries of one point after another, each with rising columns.
	Fill(index []int32, values []float64, at Points, scratch *rows.Scratch)
}

// Points are places at which a term is wanted.
type Points struct {
	Len   int
	X     [][]float64 // by input
	Level []int32     // of the kind's series or regions; nil if there is only one
}

// Slice views some of the points.
func (p Points) Slice(from, to int) Points {
	part := Points{Len: to - from}
	for _, x := range p.X {
		part.X = append(part.X, x[from:to])
	}
	if p.Level != nil {
		part.Level = p.Level[from:to]
	}
	return part
}

func (p Points) level(i int) int32 {
	if p.Level == nil {
		return 0
	}
	return p.Level[i]
}

// Mapped is a basis whose levels are regions, some pairs of which are neighbours.
type Mapped interface{ Links() [][2]int32 }

// Penalized is a basis with a prior of its own.
type Penalized interface {
	Basis
	Prior(s Setting) Prior
	// Traits says how the term stands to the rest of the model.
	Traits() Traits
}

// Traits describe a penalised term.
type Traits struct {
	// Centred says that the term has no level of its own: its mean over the training rows is reported in the intercept.
	Centred bool
	// Truncated says that a larger k would let it follow the data more closely.
	Truncated bool
}

// Setting is what a prior depends on besides its basis. It is in the solver's units.
type Setting struct {
	Unit      float64         // a large change in the predictor
	Deviation hyper.Parameter // the logarithm of a standard deviation, with its default prior
	Scale     float64         // takes such a deviation to the user's units
	Inputs    []string

	// Means are those of a centred term's columns over the training rows, and Level is the prior deviation of its level.
	Means []float64
	Level float64
}

// Prior is N(0, Q(θ)⁻¹) on a basis's coefficients. It is a solve.Structure whose columns and coordinates count from 0,
// and whose readouts lack the term's name.
type Prior interface {
	Parameters() []hyper.Parameter
	Readouts() []hyper.Readout
	// Entries lists those of Q with i ≥ j, the whole diagonal among them.
	Entries() (i, j []int32)
	// Precision fills the entries of Q, and returns log det Q.
	Precision(dst, theta []float64) (logDet float64)
	// AddGradient adds ∂/∂θ of E log N(w | 0, Q⁻¹), given E[wᵢwⱼ] at each entry.
	AddGradient(dst, theta, moments []float64)
	// Tangent sets dst = −Q⁻¹·∂Q/∂θₚ·w.
	Tangent(dst, theta []float64, p int, w []float64)
}

// Resolving is a prior that can tell when θ asks for finer detail than its basis has.
type Resolving interface{ Resolves(theta []float64) bool }

// Term is a basis with the name of its kind, which is how it is stored.
type Term struct {
	Kind    string `json:"kind"`
	Inputs  int    `json:"inputs"`
	Learned bool   `json:"learned"`
	Basis   `json:"basis"`
}

// New returns the term of a call of a known kind.
func New(c Call) (*Term, error) {
	t := &Term{Kind: c.Kind, Inputs: len(c.Inputs), Basis: kinds[c.Kind].blank()}
	return t, t.Parse(c)
}

// Ask lets the basis learn from the answers so far. Unless it is then Learned, d has further questions.
func (t *Term) Ask(d *Data) error {
	if err := t.Learn(d); err != nil || d.Waiting() {
		return err
	}
	return t.prepare()
}

// Extend lets a [Partial] term reach further points, which are distinct and in rising order.
func (t *Term) Extend(points []Point) error {
	if err := t.Basis.(Partial).Extend(points); err != nil {
		return err
	}
	return t.prepare()
}

func (t *Term) prepare() error {
	if t.Learned = t.Prepare(t.Inputs); !t.Learned {
		return errors.New("its values are too large, too small or too close together to work with")
	}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler. It accepts only a term that is safe to use, or not yet learned.
func (t *Term) UnmarshalJSON(data []byte) error {
	var stored struct {
		Kind    string
		Inputs  int
		Learned bool
		Basis   json.RawMessage
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	kind, known := kinds[stored.Kind]
	if known && stored.Inputs >= kind.Least && stored.Inputs <= kind.Most {
		*t = Term{stored.Kind, stored.Inputs, stored.Learned, kind.blank()}
		if json.Unmarshal(stored.Basis, t.Basis) == nil && (!t.Learned || t.Prepare(t.Inputs)) {
			return nil
		}
	}
	return errors.New("a term of its formula is damaged, or of a kind that this release lacks")
}
