package formula

// Role says what the formula does with an input.
type Role struct {
	// Effect is set if some coefficient multiplies it. An offset or a group's name has none.
	Effect bool
	// Category is set if its values, even numbers, only name levels.
	Category bool
}

// Roles returns the role of each input that prediction needs.
func (r *Recipe) Roles() []Role {
	d := r.Design
	roles := make([]Role, len(d.Inputs))
	var effects []int // variables
	for t := range d.allTerms() {
		for _, p := range t.Parts {
			effects = append(effects, p.Variable)
		}
	}
	for i := range d.Smooths {
		effects = append(effects, d.variablesOf(&d.Smooths[i])...)
	}
	if d.Strata != nil {
		effects = append(effects, d.Strata.By...)
	}
	for _, v := range effects {
		for _, s := range d.Variables[v].Steps {
			if s.readsInput() {
				roles[s.Input].Effect = true
			}
		}
	}
	for i := range d.Variables {
		if v := &d.Variables[i]; v.Kind == text || v.Kind == coded {
			roles[v.column()].Category = true
		}
	}
	return roles[:d.Predictors]
}

// FeatureName names a sparse feature, counted from 0.
func (r *Recipe) FeatureName(index int) string {
	_, base := r.Features()
	return featureName(base + index)
}
