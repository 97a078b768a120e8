package covar

import (
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/spec"
)

// Names returns the forms that [Parse] knows.
func Names() []string {
	return []string{"auto", "full", "diagonal", "banded", "chevron", "sparse", "subspace", "factor"}
}

// Parse reads a form as its flag spells it, such as "chevron(k=80,reorder=false)". The empty text is "auto". A k above
// the number of coefficients counts as that number.
func Parse(text string) (Form, error) {
	if text == "" {
		return Auto{}, nil
	}
	call, err := spec.Parse(text)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(Names(), call.Name) {
		return nil, spec.Unknown("covariance", call.Name, Names())
	}
	if plain, ok := map[string]Form{"auto": Auto{}, "full": Full{}, "diagonal": Diagonal{}}[call.Name]; ok {
		return plain, call.Allow()
	}
	allowed, usual := []string{"k"}, 50
	if call.Name == "banded" || call.Name == "chevron" {
		allowed = append(allowed, "reorder")
	}
	if call.Name == "banded" || call.Name == "sparse" {
		usual = 10 // these cost k³ for each coefficient
	}
	if err := call.Allow(allowed...); err != nil {
		return nil, err
	}
	k, err := call.Count("k", usual)
	if err != nil {
		return nil, err
	}
	reorder, err := call.Bool("reorder", true)
	return map[string]Form{
		"banded": Banded{k, !reorder}, "chevron": Chevron{k, !reorder}, "sparse": Sparse{k}, "subspace": Subspace{k}, "factor": Factor{k},
	}[call.Name], err
}

func spell(name string, k int, keepOrder bool) string {
	if keepOrder {
		return fmt.Sprintf("%s(k=%d,reorder=false)", name, k)
	}
	return fmt.Sprintf("%s(k=%d)", name, k)
}
