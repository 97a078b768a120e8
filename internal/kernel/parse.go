package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	public "github.com/vgauss/vgauss/kernel"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
)

// Domain describes the rows that a kernel will see.
type Domain struct {
	rows.Units

	// Spread is the deviation of each scaled column, and Amplitude that expected of the function.
	// They set the starts and limits of what is learned. Left out, they are 1.
	Spread    []float64
	Amplitude float64

	Custom []Custom
}

// Parse reads a kernel. Its errors are of type [*spec.Error].
func Parse(text string, domain Domain) (*Kernel, error) {
	call, err := spec.ParseExpression(text)
	if err != nil {
		return nil, err
	}
	b := &builder{Domain: domain, uses: map[string]int{}, built: map[string]int{}, alike: map[string]int{}}
	b.count(call)
	root, err := b.term(call, carrier)
	if err != nil {
		return nil, err
	}
	return &Kernel{Text: text, Root: root, Parameters: b.parameters}, nil
}

// part says what a term's amplitude means. One factor of a product carries the target's units;
// the amplitudes of the others would be redundant, and are 1 unless given.
type part int

const (
	carrier  part = iota
	relative      // learned, without units: a term of a sum that is not the carrier
	unit          // 1 unless given
)

type builder struct {
	Domain
	parameters  []Parameter
	leaves      int
	uses, built map[string]int // terms of each family, in all and so far
	alike       map[string]int // terms so far with the same family and columns
}

func (b *builder) count(call spec.Call) {
	if len(call.Operands) == 0 {
		b.leaves++
		b.uses[call.Name]++
	}
	for _, operand := range call.Operands {
		b.count(operand)
	}
}

func (b *builder) term(call spec.Call, p part) (Term, error) {
	if len(call.Operands) == 0 {
		return b.leaf(call, p)
	}
	t, carrying := Term{Family: call.Name}, carrierOf(call.Operands)
	for i, operand := range call.Operands {
		own := p
		if call.Name == spec.Product && i != carrying {
			own = unit
		} else if call.Name == spec.Sum && p == unit {
			own = relative
		}
		built, err := b.term(operand, own)
		if err != nil {
			return Term{}, err
		}
		t.Operands = append(t.Operands, built)
	}
	return t, nil
}

// carrierOf picks the factor that has amplitudes to learn in any case, or else the first whose
// amplitude is left out.
func carrierOf(factors []spec.Call) int {
	open := func(c spec.Call) bool { return c.List(amplitude.name) == nil }
	several := func(c spec.Call) bool { return open(c) && (len(c.Operands) > 0 || c.Name == "linear") }
	if i := slices.IndexFunc(factors, several); i >= 0 {
		return i
	}
	return max(slices.IndexFunc(factors, open), 0)
}

// leaf is a term being built.
type leaf struct {
	spec.Call
	part
	label   string
	inputs  []input
	earlier int // terms just like it, from which it must start apart
}

func (b *builder) leaf(call spec.Call, p part) (Term, error) {
	t := Term{Family: call.Name}
	arguments, err := b.arguments(&t)
	if err != nil {
		return t, err
	}
	names := make([]string, len(arguments))
	for i, a := range arguments {
		names[i] = a.name
	}
	if err := call.AllowArgs(names...); err != nil {
		return t, err
	}
	l := leaf{Call: call, part: p, label: b.label(call.Name)}
	if l.inputs, err = selectInputs(call, b.Columns); err != nil {
		return t, err
	}
	for _, in := range l.inputs {
		t.Columns = append(t.Columns, in.columns...)
	}
	slices.Sort(t.Columns)
	key := fmt.Sprint(call.Name, t.Columns)
	l.earlier = b.alike[key]
	b.alike[key]++
	for _, a := range arguments {
		slots, err := b.argument(l, a, t.Columns)
		if err != nil {
			return t, err
		}
		t.Slots = append(t.Slots, slots)
	}
	return t, nil
}

// arguments looks up the term's family, and binds it if it is the user's.
func (b *builder) arguments(t *Term) ([]argument, error) {
	var known []string
	for i := range b.Custom {
		c := &b.Custom[i]
		if known = append(known, c.Name); c.Name != t.Family {
			continue
		}
		if c.Correlation == nil || slices.ContainsFunc(c.Parameters, func(p public.CustomParameter) bool { return !(p.Start > 0) }) {
			return nil, spec.Errorf("kernel %s needs a Correlation, and a positive Start for each parameter", c.Name)
		}
		t.custom = &boundCustom{c, b.Columns}
		return customArguments(c), nil
	}
	for _, f := range families {
		if known = append(known, f.name); f.name == t.Family {
			return f.arguments, nil
		}
	}
	return nil, spec.Unknown("kernel", t.Family, known)
}

// label is the start of a term's parameter names, as short as keeps them apart.
func (b *builder) label(family string) string {
	b.built[family]++
	switch {
	case b.leaves == 1:
		return "kernel."
	case b.uses[family] == 1:
		return "kernel." + family + "."
	}
	return fmt.Sprintf("kernel.%s_%d.", family, b.built[family])
}

// argument adds the parameters of one argument and returns their slots.
func (b *builder) argument(l leaf, a argument, columns []int) ([]int, error) {
	given := l.List(a.name)
	if slices.ContainsFunc(given, func(v float64) bool { return !(v >= 1e-100 && v <= 1e100) }) {
		return nil, spec.Errorf("%s: %s must be between 1e-100 and 1e100", l.Name, a.name)
	}
	if !a.perInput {
		if len(given) > 1 {
			return nil, spec.Errorf("%s: %s must be one number", l.Name, a.name)
		}
		if given == nil && a.role == Amplitude && l.part == unit {
			given = []float64{1}
		}
		if a.count {
			given = append(slices.Clip(given), a.start)
			if given[0] != math.Round(given[0]) || given[0] > mostHarmonics {
				return nil, spec.Errorf("%s: %s must be a whole number up to %d", l.Name, a.name, mostHarmonics)
			}
		}
		return []int{b.add(b.parameter(l, a, nil), given)}, nil
	}
	if len(given) > 1 && len(given) != len(l.inputs) {
		return nil, spec.Errorf("%s: %s has %d values for %d inputs", l.Name, a.name, len(given), len(l.inputs))
	}
	slots := make([]int, len(columns))
	for i, in := range l.inputs {
		slot := b.add(b.parameter(l, a, &in), given[min(i, max(len(given)-1, 0)):])
		for _, j := range in.columns {
			k, _ := slices.BinarySearch(columns, j)
			slots[k] = slot
		}
	}
	return slots, nil
}

// add appends p, fixed at the first of given if there is one.
func (b *builder) add(p Parameter, given []float64) int {
	if len(given) > 0 {
		p.Value, p.Fixed = math.Log(given[0]/p.Unit), true
	}
	b.parameters = append(b.parameters, p)
	return len(b.parameters) - 1
}

// parameter returns a parameter at its start, for one input or, if in is nil, the whole term.
func (b *builder) parameter(l leaf, a argument, in *input) Parameter {
	const decade = math.Ln10
	p := Parameter{Name: l.label + a.name, Role: a.role, Column: -1, Unit: 1}
	var logSpread, logCount float64
	scale := 1.0
	if in != nil {
		p.Name += "[" + in.name + "]"
		p.Column, p.Input, scale = in.columns[0], in.source, b.Columns[in.columns[0]].Scale
		logCount = math.Log(float64(len(l.inputs)))
		if b.Spread != nil && !b.Columns[p.Column].Indicator {
			logSpread = math.Log(cmp.Or(b.Spread[p.Column], 1))
		}
	}
	below, above := 4*decade, 4*decade
	switch a.role {
	case Amplitude:
		if l.part == carrier {
			p.Unit, p.Typical, p.InTargetUnits = b.TargetScale, math.Log(cmp.Or(b.Amplitude, 1)), true
		}
		p.Unit, p.Typical = p.Unit/scale, p.Typical-logSpread-logCount/2
		p.Value, above = p.Typical-float64(l.earlier), 3*decade
	case Lengthscale:
		// Distances grow as the root of the number of inputs.
		p.Unit, p.Typical = scale, logSpread+logCount/2
		p.Value, below = p.Typical-1.5*float64(l.earlier), 5*decade
	case Period:
		p.Unit, p.Typical, p.Value = scale, logSpread, logSpread
	case Shape:
		p.Typical, p.Value = math.Log(a.start), math.Log(a.start)
	}
	p.Lower, p.Upper = p.Typical-below, p.Typical+above
	p.Value = max(p.Value, p.Lower)
	return p
}
