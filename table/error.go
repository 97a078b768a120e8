package table

import (
	"fmt"
	"strings"
)

// Error is a fault in the user's data.
type Error struct {
	Row    int    // counted from 1, without the header; 0 if no one row is at fault
	Column string // empty if no one column is at fault
	Cause  string // user text in it is quoted, so it cannot drive a terminal
}

func (e *Error) Error() string {
	var place []string
	if e.Row > 0 {
		place = append(place, fmt.Sprintf("row %d", e.Row))
	}
	if e.Column != "" {
		place = append(place, fmt.Sprintf("column %q", e.Column))
	}
	if len(place) == 0 {
		return e.Cause
	}
	return strings.Join(place, ", ") + ": " + e.Cause
}
