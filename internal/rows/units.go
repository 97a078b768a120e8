package rows

import (
	"cmp"
	"strconv"
)

// Units relates the scaled numbers that a solver sees to the user's: raw = Centre + Scale·scaled.
type Units struct {
	Columns []Column `json:"columns"` // one for each column of the rows; nil for sparse features

	TargetCentre float64 `json:"target_centre"`
	TargetScale  float64 `json:"target_scale"` // 1 unless the link is the identity

	// Standardized is false if priors and kernels are to act on raw values.
	Standardized bool `json:"standardized"`
}

// Completed returns the units of d columns with what was left out filled in. Columns are named by their place.
func (u Units) Completed(d int) Units {
	u.TargetScale = cmp.Or(u.TargetScale, 1)
	for j := len(u.Columns); j < d; j++ {
		name := "x" + strconv.Itoa(j+1)
		u.Columns = append(u.Columns, Column{Name: name, Input: name, Scale: 1})
	}
	return u
}

// Numbers lists the columns that are no indicators.
func (u Units) Numbers() (columns []int) {
	for j, c := range u.Columns {
		if !c.Indicator {
			columns = append(columns, j)
		}
	}
	return columns
}

// Column describes one column of the rows.
type Column struct {
	Name      string  `json:"name"`
	Input     string  `json:"input"`               // the user's column or term that it came from
	Indicator bool    `json:"indicator,omitempty"` // it marks one level of a category
	Date      bool    `json:"date,omitempty"`      // its raw values are days
	Centre    float64 `json:"centre"`
	Scale     float64 `json:"scale"`
}
