package syntax

import (
	"slices"
	"strings"
)

// Parts splits a formula at the semicolons outside quotes. There is always a first part, and no later one is empty.
func Parts(text string) (parts []string) {
	start := 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == ';':
			if part := strings.TrimSpace(text[start:i]); part != "" || parts == nil {
				parts = append(parts, part)
			}
			start = i + 1
		case strings.IndexByte("`\"'", text[i]) >= 0:
			if _, length, err := quoted(text[i:]); err == nil {
				i += length - 1
			}
		}
	}
	return parts
}

// Adopt makes m the other model, but keeps the numbers of its own variables.
func (m *Model) Adopt(other *Model) {
	numbers := make(map[string]int, len(m.Variables))
	for i, e := range m.Variables {
		numbers[e.String()] = i
	}
	renumber := func(terms ...Term) (renumbered []Term) {
		for _, t := range terms {
			var own Term
			for _, v := range t {
				e := other.Variables[v]
				if _, known := numbers[e.String()]; !known {
					numbers[e.String()], m.Variables = len(m.Variables), append(m.Variables, e)
				}
				own = append(own, numbers[e.String()])
			}
			slices.Sort(own)
			renumbered = append(renumbered, own)
		}
		return renumbered
	}
	m.Intercept, m.Terms, m.Groups = other.Intercept, renumber(other.Terms...), nil
	for _, g := range other.Groups {
		g.By, g.Terms = renumber(g.By)[0], renumber(g.Terms...)
		m.Groups = append(m.Groups, g)
	}
}
