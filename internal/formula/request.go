package formula

import (
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// Limits on the size of a design.
const (
	MaxColumns       = 1 << 20 // columns of the fixed terms
	MaxKernelColumns = 1 << 16 // the same for a GP, sparse features included
	MaxCoefficients  = 1 << 28 // with sparse features and group effects
	MaxClasses       = 1000
	maxDegree        = 20   // of a polynomial
	maxSteps         = 1024 // operations and operands in one expression
)

// Request says what to model. Names match columns whatever their letter case and padding.
type Request struct {
	// Target is short for the Formula "Target ~ .". Neither is needed if the table has sparse
	// features and one column.
	Target, Formula string

	// Each of these names a column, which "." then leaves out.
	Weights, Offset, Exposure, Trials string
	Ignore                            []string

	WeightKind string // one of [WeightKinds], or empty for repeats
	SE         string // a column of standard errors, in place of Weights
	Shares     bool   // the target is a share of the Trials

	Positive string   // the positive one of two classes
	Levels   []string // the classes, in order

	Neighbours [][2]string // pairs of regions, for mrf

	Missing string // one of [MissingPolicies], or empty for Drop

	NoIntercept, NoStandardize bool

	// Parametric says that the likelihood is not Cox's, whatever the censoring, so that strata differ in their scales.
	Parametric bool

	// Kernel asks for the inputs of a GP: dense, with no intercept and an indicator for every level.
	Kernel bool
	// NewLevels says that the kernel treats a factor's levels alike, and so can predict for another.
	NewLevels bool
}

// Validate reports what is wrong with the request, as far as that is known without the data.
func (r Request) Validate() error {
	if r.Missing != "" && !slices.Contains(MissingPolicies(), r.Missing) {
		return spec.Unknown("value of --missing", r.Missing, MissingPolicies())
	}
	return r.validateWeights()
}

func formulaError(format string, args ...any) error {
	return spec.Errorf("formula: "+format, args...)
}

// parse returns the two sides of the formula.
func (r Request) parse(header *table.Table) (response, terms *syntax.Expr, err error) {
	dot := &syntax.Expr{Kind: syntax.Dot}
	switch {
	case r.Formula != "" && r.Target != "":
		return nil, nil, spec.Errorf("give --target or --formula, not both")
	case r.Formula != "":
		if response, terms, err = syntax.Parse(syntax.Parts(r.Formula)[0]); err != nil {
			return nil, nil, formulaError("%v", err)
		}
		return response, terms, nil
	case r.Target != "":
		return syntax.Column(r.Target), dot, nil
	case header.Sparse != nil && len(header.Columns) == 1:
		return syntax.Column(header.Columns[0].Name), dot, nil
	}
	return nil, nil, spec.Errorf("name the column to predict with --target, or give --formula")
}

func (r Request) roles() []string {
	return slices.DeleteFunc([]string{r.Weights, r.SE, r.Offset, r.Exposure, r.Trials}, func(name string) bool { return name == "" })
}

// walkTerms calls visit on e and on every expression within it but the arguments of functions.
func walkTerms(e *syntax.Expr, visit func(*syntax.Expr)) {
	visit(e)
	for i := 0; i < len(e.Args) && e.Kind != syntax.Call; i++ {
		walkTerms(e.Args[i], visit)
	}
}

func isBar(e *syntax.Expr) bool { return e.Is("|") || e.Is("||") }

func isFactorCall(e *syntax.Expr) bool {
	return (e.Is("factor") || e.Is("as.factor") || e.Is("strata")) && len(e.Args) == 1
}
