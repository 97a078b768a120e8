package kernel

import (
	"regexp"
	"slices"
)

// leaves visits the terms that are no sums or products.
func (t *Term) leaves(visit func(*Term)) {
	if len(t.Operands) == 0 {
		visit(t)
	}
	for i := range t.Operands {
		t.Operands[i].leaves(visit)
	}
}

// PinnedColumns lists the columns whose own units the kernel depends on: those with a period, a slope, a given
// length-scale or a function of the user's.
func (k *Kernel) PinnedColumns() (columns []int) {
	k.Root.leaves(func(t *Term) {
		for place, j := range t.Columns {
			measured := t.custom != nil || t.Family == "linear" || t.IsPeriodic()
			if measured || len(t.Slots) > 1 && k.Parameters[t.Slots[1][place]].Fixed {
				columns = append(columns, j)
			}
		}
	})
	return columns
}

// PinsAmplitude reports whether an amplitude was given in the target's units.
func (k *Kernel) PinsAmplitude() bool {
	return slices.ContainsFunc(k.Parameters, func(p Parameter) bool { return p.Fixed && p.InTargetUnits })
}

// In returns the kernel with its parameters' units and names as they are in another domain of the same columns.
func (k *Kernel) In(domain Domain) *Kernel { return k.reread(k.Text, domain) }

// Renamed returns the kernel with every term of one family made one of another, which has the same arguments.
func (k *Kernel) Renamed(from, to string, domain Domain) *Kernel {
	// A family's name starts the text or follows a plus sign, where no input's name can stand unquoted.
	return k.reread(regexp.MustCompile(`(^| \+ )`+from+`\b`).ReplaceAllString(k.Text, "${1}"+to), domain)
}

// reread returns the kernel of the text with the values and limits of k, or k if the text does not match it.
func (k *Kernel) reread(text string, domain Domain) *Kernel {
	read, err := Parse(text, domain)
	if err != nil || len(read.Parameters) != len(k.Parameters) {
		return k
	}
	for i, p := range k.Parameters {
		p.Name, p.Unit = read.Parameters[i].Name, read.Parameters[i].Unit
		read.Parameters[i] = p
	}
	return read
}

// Size counts the terms, and the columns that they read, each as often as it is read.
func (k *Kernel) Size() (terms, columns int) {
	k.Root.leaves(func(t *Term) { terms, columns = terms+1, columns+len(t.Columns) })
	return terms, columns
}

// CopyFree copies the values that k learns in its term from into values, at the slots of a term of the same form.
func (k *Kernel) CopyFree(values []float64, to, from Term) {
	for i, operand := range from.Operands {
		k.CopyFree(values, to.Operands[i], operand)
	}
	for a, slots := range from.Slots {
		for place, slot := range slots {
			if p := k.Parameters[slot]; !p.Fixed {
				values[to.Slots[a][place]] = p.Value
			}
		}
	}
}
