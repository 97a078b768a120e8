package spec

import (
	"fmt"
	"strings"
)

// Unknown returns the error for a name that is none of the choices, such as a likelihood's.
func Unknown(what, name string, choices []string) error {
	if hint := DidYouMean(name, choices); hint != "" {
		return Errorf("unknown %s %q%s", what, name, hint)
	}
	return Errorf("unknown %s %q; choose from %s", what, name, strings.Join(choices, ", "))
}

// DidYouMean returns `; did you mean "x"?` for the choice nearest to name, or "" if none is near.
func DidYouMean(name string, choices []string) string {
	const longest = 100 // bounds the quadratic cost
	typed := []rune(strings.ToLower(name))
	hint, least := "", len(typed)/3+2
	for _, choice := range choices {
		known := []rune(strings.ToLower(choice))
		if max(len(typed), len(known)) > longest {
			continue
		}
		edits := distance(typed, known)
		if len(typed) >= 3 && strings.HasPrefix(string(known), string(typed)) {
			edits = min(edits, 1)
		}
		if edits < min(least, len(typed), len(known)) {
			hint, least = fmt.Sprintf("; did you mean %q?", choice), edits
		}
	}
	return hint
}

// distance is Levenshtein's.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
