package read

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vgauss/vgauss/table"
)

const noSlot = -1

// A field is one column of the file, and what becomes of it.
type field struct {
	name     string
	unnamed  bool // and not asked for, so it is not in the table
	slot     int  // of its values in a batch
	keptSlot int  // of its original text

	kind     table.Kind
	hasKind  bool
	dayOrder order // once it has mattered
	total    total
}

// wantsText reports whether the field's numbers must keep their spelling.
func (f *field) wantsText() bool { return f.hasKind && f.kind == table.Text }

// wantsSpelling reports whether the field's whole numbers may be labels, so that every digit counts.
func (f *field) wantsSpelling() bool { return f.wantsText() || f.hasKind && f.kind == table.Factor }

// plan decides from the header and the options which fields are read and kept.
// filled reports whether a column has values, and so deserves a note if it is left out.
func (r *reader) plan(header []string, filled func(column int) bool) error {
	if len(header) > maxColumns {
		return tooManyColumns()
	}
	r.fields = make([]field, len(header))
	for j, name := range header {
		f := field{name: tidy(name), slot: noSlot, keptSlot: noSlot}
		if strings.ContainsAny(f.name, "\r\n") {
			f.name = strings.Join(strings.Fields(f.name), " ")
		}
		if f.unnamed = isUnnamed(f.name); f.name == "" {
			f.name = positionalName(j)
		}
		r.fields[j] = f
	}
	find := r.finder()
	for j, wanted := range r.wanted(find) {
		if f := &r.fields[j]; wanted {
			f.slot, f.unnamed = r.slots, false
			r.slots++
		} else if f.unnamed && filled(j) && r.options.Use == nil {
			r.noteColumn(strconv.Itoa(j+1), "left out for having no name, like a row index")
		}
	}
	if err := cmp.Or(r.planText(find), r.planKept(find, filled)); err != nil {
		return err
	}
	return r.checkNames()
}

func tooManyColumns() error { return fault("there are more than the limit of %d columns", maxColumns) }

func positionalName(column int) string { return "V" + strconv.Itoa(column+1) }

// isUnnamed also knows the names that pandas and Dask make up for an index.
func isUnnamed(name string) bool {
	return name == "" || strings.HasPrefix(name, "Unnamed: ") || strings.HasPrefix(name, "__index_level_") || name == "__null_dask_index__"
}

// finder returns a function that lists the fields of a name: as it is spelt, or else in any letter case.
func (r *reader) finder() func(name string) []int {
	var folded map[string][]int
	return func(name string) []int {
		if folded == nil {
			folded = make(map[string][]int, len(r.fields))
			for j := range r.fields {
				key := table.Fold(r.fields[j].name)
				folded[key] = append(folded[key], j)
			}
		}
		name = tidy(name)
		alike := folded[table.Fold(name)]
		if exact := slices.DeleteFunc(slices.Clone(alike), func(j int) bool { return r.fields[j].name != name }); len(exact) > 0 {
			return exact
		}
		return alike
	}
}

// wanted says which fields to read, and fixes the kinds that the options give.
func (r *reader) wanted(find func(string) []int) []bool {
	o, wanted := &r.options, make([]bool, len(r.fields))
	for j := range wanted {
		wanted[j] = o.Use == nil && !r.fields[j].unnamed
	}
	for _, name := range o.Use {
		for _, j := range find(name) {
			wanted[j] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Kinds)) {
		for _, j := range find(name) {
			if f := &r.fields[j]; !f.hasKind || f.name == name {
				wanted[j], f.kind, f.hasKind = true, o.Kinds[name], true
			}
		}
	}
	for _, name := range o.Ignore {
		for _, j := range find(name) {
			wanted[j] = false
		}
	}
	return wanted
}

func (r *reader) planText(find func(string) []int) error {
	for _, name := range r.options.Text {
		found := find(name)
		if len(found) == 0 {
			return &table.Error{Column: name, Cause: "is named in --text, but the file has no such column"}
		}
		for _, j := range found {
			if f := &r.fields[j]; !f.hasKind || f.kind == table.Factor {
				f.kind, f.hasKind = table.Text, true
			}
		}
	}
	return nil
}

func (r *reader) planKept(find func(string) []int, filled func(int) bool) error {
	keep := func(j int) {
		if f := &r.fields[j]; f.keptSlot == noSlot {
			f.keptSlot, r.kept = r.slots, append(r.kept, j)
			r.slots++
		}
	}
	for _, name := range r.options.Keep {
		found := find(name)
		if len(found) == 0 {
			return &table.Error{Column: name, Cause: "is to be kept, but the file has no such column"}
		}
		for _, j := range found {
			keep(j)
		}
	}
	for j := range r.fields {
		if r.options.KeepAll && (!r.fields[j].unnamed || filled(j)) {
			keep(j)
		}
	}
	return nil
}

// checkNames refuses a garbled or repeated name among the fields that are read.
func (r *reader) checkNames() error {
	seen := make(map[string]int, r.slots)
	for j := range r.fields {
		f := &r.fields[j]
		if cause := r.garbled(f.name); cause != "" && (f.slot != noSlot || f.keptSlot != noSlot) {
			return fault("in the name of column %d, %s", j+1, cause)
		}
		if f.slot == noSlot {
			continue
		}
		if earlier, repeated := seen[f.name]; repeated {
			return fault("the name %s is repeated, in columns %d and %d: rename one", quote(f.name), earlier+1, j+1)
		}
		seen[f.name] = j
	}
	return nil
}

// garbled says what is wrong with text that was not decoded properly, or returns "".
func (r *reader) garbled(text string) string {
	switch {
	case !utf8.ValidString(text):
		return quote(text) + " is not valid UTF-8: give the file's --encoding, such as windows-1252"
	case r.options.Encoding != "" && strings.ContainsRune(text, utf8.RuneError):
		return quote(text) + " is not valid in --encoding " + r.options.Encoding
	}
	return ""
}
