package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/table"
)

// Cause is a reason why some of a table's data was not used as it stands.
type Cause uint8

// A row is left out for the causes up to ZeroWeight.
const (
	Missing      Cause = iota // a number, a group or the target
	NotFinite                 // an infinite input, or a function outside its domain
	UnseenLevel               // of a fixed effect
	ZeroWeight                // or zero trials
	NewGroup                  // the row gets the prior of that group effect
	ExtraFeature              // a sparse entry beyond the model's features is ignored
	NewLevel                  // a GP takes it as unlike each known level
	Imputed                   // a missing input was filled in
)

// Finding counts the rows (for ExtraFeature, the entries) of one column with one cause.
type Finding struct {
	Cause    Cause
	Column   string
	Count    int
	Examples []Example // the first few distinct values
}

// Example is a value, with its row counted from 1.
type Example struct {
	Row   int
	Value string
}

const maxExamples = 3

// Findings holds a [Finding] for each column and cause met.
type Findings []Finding

func (fs *Findings) add(cause Cause, column string, example Example) {
	f := fs.find(cause, column)
	f.Count++
	f.show(example)
}

func (fs *Findings) find(cause Cause, column string) *Finding {
	for i := range slices.Backward(*fs) {
		if f := &(*fs)[i]; f.Cause == cause && f.Column == column {
			return f
		}
	}
	*fs = append(*fs, Finding{Cause: cause, Column: column})
	return &(*fs)[len(*fs)-1]
}

func (f *Finding) show(example Example) {
	if len(f.Examples) < maxExamples && !slices.ContainsFunc(f.Examples, func(e Example) bool { return e.Value == example.Value }) {
		f.Examples = append(f.Examples, example)
	}
}

// Merge adds the findings of later rows.
func (fs *Findings) Merge(later Findings) {
	for _, other := range later {
		f := fs.find(other.Cause, other.Column)
		f.Count += other.Count
		for _, example := range other.Examples {
			f.show(example)
		}
	}
}

// Err returns the first reason why a row could not be used, or nil.
func (fs Findings) Err() error {
	for _, f := range fs {
		if f.Cause > UnseenLevel {
			continue
		}
		cause, first := "the value is missing", f.Examples[0]
		switch f.Cause {
		case NotFinite:
			cause = fmt.Sprintf("%.80q is not finite", first.Value)
		case UnseenLevel:
			cause = fmt.Sprintf("the level %.60q was not in the training rows", first.Value)
		default:
		}
		return &table.Error{Row: first.Row, Column: f.Column, Cause: cause}
	}
	return nil
}

// Notes describes the findings. What became of an unusable row, such as "left out", is its fate.
func (fs Findings) Notes(fate string) []string {
	var notes, missing, imputed []string
	for _, f := range fs {
		rows, examples := plural(f.Count, "row"), f.listExamples()
		switch f.Cause {
		case Missing:
			missing = append(missing, f.place())
		case Imputed:
			imputed = append(imputed, f.place())
		case NewLevel:
			notes = append(notes, fmt.Sprintf("%s with a new level of %.60q, predicted from what all levels share: %s", rows, f.Column, examples))
		case NotFinite:
			notes = append(notes, fmt.Sprintf("%s %s for a value of %.60q that is not finite: %s", rows, fate, f.Column, examples))
		case UnseenLevel:
			notes = append(notes, fmt.Sprintf("%s %s for a level of %.60q that was not in the training rows: %s", rows, fate, f.Column, examples))
		case ZeroWeight:
			notes = append(notes, fmt.Sprintf("%s %s where %.60q is zero", rows, fate, f.Column))
		case NewGroup:
			notes = append(notes, fmt.Sprintf("%s in new groups of %.60q, whose effects have the prior's uncertainty: %s", rows, f.Column, examples))
		case ExtraFeature:
			notes = append(notes, fmt.Sprintf("%s ignored in features that the training rows did not have: %s", plural(f.Count, "value"), examples))
		}
	}
	if imputed != nil {
		notes = append(notes, "missing values imputed: "+listSome(imputed))
	}
	if missing != nil {
		notes = slices.Insert(notes, 0, fmt.Sprintf("rows %s for missing values: %s", fate, listSome(missing)))
	}
	return notes
}

func (f Finding) place() string {
	return fmt.Sprintf("%d in %.60q (from row %d)", f.Count, f.Column, f.Examples[0].Row)
}

func (f Finding) listExamples() string {
	texts := make([]string, len(f.Examples))
	for i, e := range f.Examples {
		texts[i] = fmt.Sprintf("%.60q in row %d", e.Value, e.Row)
	}
	return strings.Join(texts, ", ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// listSome joins as many items as make a readable line.
func listSome(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func listQuoted(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return listSome(quoted)
}
