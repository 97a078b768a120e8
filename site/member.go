package site

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// family describes a kind of site.
type family struct {
	name   string
	traits Traits
	// parameters are the defaults: one that is not Learned keeps its Value unless
	// given another, and must be given if that is NaN.
	parameters []Parameter
	// classParameters replaces parameters where their number follows the classes'.
	classParameters func(classes int) []Parameter
	density         func(p []Parameter) density
	// start proposes a constant f, and changes p to suit the data.
	start func(s summary, p []Parameter) (f float64)
}

// member is the one implementation of Site.
type member struct {
	family     *family
	parameters []Parameter
	classes    int
	density    density
	censored   bool
	passing    bool // made for one row, so that tables would not repay their cost
}

func (f *family) member(parameters []Parameter, classes int) *member {
	return &member{family: f, parameters: parameters, classes: classes, density: f.density(parameters)}
}

// fixed is the member with the given values, which must be valid.
func (f *family) fixed(values ...float64) Site {
	parameters := slices.Clone(f.parameters)
	for i, v := range values {
		parameters[i].Value, parameters[i].Learned = v, false
		if err := parameters[i].check(); err != nil {
			panic(misuse("%s: %v", f.name, err))
		}
	}
	return f.member(parameters, f.traits.Classes)
}

func (m *member) concrete() *member { return m }

func (m *member) Name() string { return m.family.name }

func (m *member) String() string {
	var given []string
	for _, p := range m.parameters[:len(m.family.parameters)] {
		if !p.Learned && !p.Varies {
			given = append(given, p.Name+"="+strconv.FormatFloat(p.Value, 'g', -1, 64))
		}
	}
	if len(given) == 0 {
		return m.Name()
	}
	return m.Name() + "(" + strings.Join(given, ", ") + ")"
}

func (m *member) Traits() Traits {
	t := m.family.traits
	t.Classes, t.Censored = m.classes, m.censored
	if _, further := m.varying(); further > 0 || m.censored {
		t.Quadratic, t.LogConcave = false, false
	}
	return t
}

func (m *member) WithClasses(classes int) Site {
	if m.family.classParameters == nil || classes == m.classes {
		return m
	}
	if classes < 2 {
		panic(misuse("%s needs at least 2 classes, not %d", m.Name(), classes))
	}
	return m.family.member(m.family.classParameters(classes), classes)
}

// maxCount is the largest count that a float64 tells from its neighbours.
const maxCount = 1 << 53

func isCount(x float64) bool { return x >= 0 && x <= maxCount && x == math.Floor(x) }

func (m *member) Check(y, trials float64) error {
	var wanted string
	switch target := m.family.traits.Target; {
	case target != Binary && trials != 1:
		return fmt.Errorf("the %s likelihood takes no trials: use logistic, probit, cloglog or beta_binomial", m.Name())
	case !isCount(trials):
		return fmt.Errorf("trials must be a whole number, 0 or more, not %v", trials)
	case math.IsNaN(y) || math.IsInf(y, 0):
		wanted = "a finite number"
	case target == Positive && y <= 0:
		wanted = "a value above 0"
	case target == NonNegative && y < 0:
		wanted = "a value of 0 or more"
	case target == Proportion && !(y > 0 && y < 1):
		wanted = "a value between 0 and 1, and neither of them"
	case target == Count && !isCount(y):
		wanted = "a count (0, 1, 2, …)"
	case target == Binary && (!isCount(y) || y > trials):
		wanted = fmt.Sprintf("a whole number from 0 to %v", trials)
	case target >= Ordered && (!isCount(y) || y >= float64(m.classes)):
		wanted = fmt.Sprintf("a class from 0 to %d", m.classes-1)
	default:
		if c, ok := m.density.(*custom); ok {
			return c.check(y)
		}
		return nil
	}
	return fmt.Errorf("the %s likelihood needs %s, not %v", m.Name(), wanted, y)
}

func (m *member) LogDensity(y, trials, f float64) float64 {
	return m.density.log(m.density.observe(y, trials), f)
}

func (m *member) Expect(b Batch, out Terms) { Rule{}.Apply(m, b, out) }
