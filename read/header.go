package read

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/table"
)

// A shape is what a cell looks like before any convention is settled.
type shape uint8

const (
	missingShape shape = iota
	valueShape         // a number or a date
	wordShape
)

func shapeOf(cell string) shape {
	if table.IsMissing(cell) || isAbsent(cell) {
		return missingShape
	}
	if marksOf(cell) != 0 {
		return valueShape
	}
	if _, ok := readDate(cell); ok {
		return valueShape
	}
	return wordShape
}

// A profile describes the columns from rows that are surely data.
type profile struct {
	used, numeric []bool
}

func profileOf(records []record) profile {
	width, _ := commonWidth(records)
	p := profile{used: make([]bool, width), numeric: make([]bool, width)}
	body := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return len(r.cells) != width || r.isComment() })
	body = body[max(len(body)/2, len(body)-24):]
	for j := range width {
		var count [wordShape + 1]int
		for i := range body {
			count[shapeOf(body[i].cells[j])]++
			p.used[j] = p.used[j] || body[i].cells[j] != ""
		}
		p.numeric[j] = count[valueShape] > 0 && count[valueShape] >= count[wordShape]
	}
	return p
}

// overNumbers counts the values and the words that a record has in the numeric columns.
func (p *profile) overNumbers(r *record) (values, words int) {
	var count [wordShape + 1]int
	for j, numeric := range p.numeric {
		if numeric {
			count[shapeOf(r.cell(j))]++
		}
	}
	return count[valueShape], count[wordShape]
}

// covers reports whether a record has a cell over every used column, but perhaps an unnamed first one.
func (p *profile) covers(r *record) bool {
	first := slices.Index(p.used, true)
	for j, used := range p.used {
		if used && j != first && r.cell(j) == "" {
			return false
		}
	}
	return true
}

// A layout says where a table starts among the first records of a file.
type layout struct {
	names  []string
	header int // the record that holds the names, or -1
	first  int // the first record of data
}

// findLayout finds the header below any title, and notes what it skips.
func (r *reader) findLayout(records []record) layout {
	p := profileOf(records)
	header := p.findHeader(records, func(rec *record) bool { return r.saysHeader("yes") || r.namesKnownColumns(rec) })
	if r.saysHeader("no") {
		header = -1
	} else if r.saysHeader("yes") && header < 0 {
		header = max(slices.IndexFunc(records, func(r record) bool { return !r.isComment() }), 0)
	}
	if header < 0 {
		first := max(slices.IndexFunc(records, func(r record) bool { return !r.isComment() }), 0)
		l := layout{header: -1, first: first}
		for j := range records[first].cells {
			name := positionalName(j)
			if !anyFilled(records[first:], j) {
				name = ""
			}
			l.names = append(l.names, name)
		}
		if r.options.Header == "" {
			r.note("the first row holds numbers, so it is read as data and the columns are V1 to V%d; if it holds names, give --header yes", len(l.names))
		}
		return l
	}
	if header > 0 {
		r.note("skipped %s above the header, starting with %s", counted(header, "line"), quote(firstFilled(records[0].cells)))
	}
	if values, words := p.overNumbers(&records[header]); values > 0 && words == 0 && r.options.Header == "" {
		r.note("the numbers in the first row are read as column names; if they are data, give --header no")
	}
	l := layout{names: p.namesFrom(&records[header], records[header+1:]), header: header, first: header + 1}
	if p.isUnitsRow(records[l.first:]) {
		r.note("skipped the row below the header, which holds units such as %s", quote(firstFilled(records[l.first].cells)))
		l.first++
	}
	return l
}

func (r *reader) saysHeader(answer string) bool { return strings.EqualFold(r.options.Header, answer) }

// namesKnownColumns reports whether a record has the name of every column that the caller expects.
func (r *reader) namesKnownColumns(rec *record) bool {
	expected := slices.AppendSeq(slices.Clone(r.options.Use), maps.Keys(r.options.Kinds))
	return len(expected) > 0 && !slices.ContainsFunc(expected, func(name string) bool { return !slices.Contains(rec.cells, name) })
}

// findHeader returns the best of the records above the first full row of data, or -1. A row of
// numbers is the header if it looks like one, or is known to be.
func (p *profile) findHeader(records []record, known func(*record) bool) int {
	if !slices.Contains(p.numeric, true) {
		// Among text, only a title's emptiness tells it from a header.
		return max(slices.IndexFunc(records, func(r record) bool {
			return !r.isComment() && (p.covers(&r) || 2*r.filled() > len(p.used))
		}), 0)
	}
	best, bestRank, sawData := -1, 0, false
	for i := range records {
		rec := &records[i]
		values, words := p.overNumbers(rec)
		if values > 0 && words == 0 && !rec.isComment() {
			if !p.covers(rec) {
				sawData = true
				continue
			}
			if bestRank < coveringComment && (known(rec) || p.hasNumbersAsNames(records[i:])) {
				return i
			}
			break
		}
		if values > 0 && 2*min(bestRank, len(p.used)) > len(p.used) && bestRank != coveringComment || sawData && words <= values {
			continue // data with a stray word
		}
		// Of two equals the first is the header, unless a gap or a # sets it apart as a preface.
		rank := p.rank(rec)
		if rank > bestRank || rank > 0 && rank == bestRank && (rec.isComment() || rec.afterGap && values == 0 && words > 0) {
			best, bestRank = i, rank
		}
	}
	return best
}

// Ranks of a record as a header. Below them, it ranks by how many cells it fills.
const (
	coveringComment = maxColumns + 2 + iota
	coveringWithRepeats
	covering
)

func (p *profile) rank(r *record) int {
	names := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	switch {
	case r.isComment() && p.covers(r) && len(names) <= len(p.used)+1 && !strings.HasPrefix(r.cells[0], "```"):
		return coveringComment
	case r.isComment():
		return 0
	case !p.covers(r):
		return len(names)
	}
	slices.Sort(names)
	if _, words := p.overNumbers(r); words == 0 || len(slices.Compact(names)) < r.filled() {
		return coveringWithRepeats
	}
	return covering
}

// hasNumbersAsNames reports whether the numbers of the first record name the columns.
func (p *profile) hasNumbersAsNames(records []record) bool {
	return p.isNumberedHeader(records) || p.isHeaderOfYears(records) || p.namesLabels(records)
}

// isNumberedHeader reports whether the first record names its columns 0, 1, 2 or 2019, 2020, 2021:
// whole numbers in even steps, unlike the rows below it.
func (p *profile) isNumberedHeader(records []record) bool {
	progression := func(r record) (numbers []int) {
		for j, cell := range r.cells[:min(len(r.cells), len(p.numeric))] {
			if !p.numeric[j] || cell == "" {
				continue
			}
			n, err := strconv.Atoi(cell)
			if k := len(numbers); err != nil || k > 0 && n <= numbers[k-1] || k > 1 && n-numbers[k-1] != numbers[1]-numbers[0] {
				return nil
			}
			numbers = append(numbers, n)
		}
		return numbers
	}
	numbers := progression(records[0])
	if len(numbers) < 2 || len(records) < 2 || progression(records[1]) != nil {
		return false
	}
	return len(numbers) > 3 || numbers[1] == numbers[0]+1 && (numbers[0] > 1500 || numbers[0] == 0 && (len(numbers) > 2 || records[0].cells[0] == ""))
}

// isHeaderOfYears reports whether the first record has rising years over all the numbers, as in
// country,2000,2005, and no row below it holds only years.
func (p *profile) isHeaderOfYears(records []record) bool {
	years := func(r record) (years []int) {
		for j, numeric := range p.numeric {
			if !numeric || shapeOf(r.cell(j)) == missingShape {
				continue
			}
			year, err := strconv.Atoi(r.cell(j))
			if err != nil || year < 1500 || year > 2200 {
				return nil
			}
			years = append(years, year)
		}
		return years
	}
	first := years(records[0])
	return len(slices.Compact(first)) > 1 && slices.IsSorted(first) && len(records) > 1 &&
		!slices.ContainsFunc(records[1:], func(r record) bool { return len(years(r)) > 1 })
}

// namesLabels reports whether the first record has a word of its own over a few recurring labels,
// as "class" is beside columns that are named by their wavelengths.
func (p *profile) namesLabels(records []record) bool {
	for j, numeric := range p.numeric {
		if numeric || shapeOf(records[0].cell(j)) != wordShape {
			continue
		}
		counts := map[string]int{}
		for i := range records {
			counts[records[i].cell(j)]++
		}
		if counts[records[0].cell(j)] == 1 && len(records) > 5*len(counts) {
			return true
		}
	}
	return false
}

// namesFrom returns one name, perhaps empty, for each column up to the last that has a name or values.
func (p *profile) namesFrom(header *record, body []record) []string {
	names, width := slices.Clone(header.cells), len(p.used)
	if names[0] == "#" && len(names) == width+1 {
		names = names[1:]
	} else if name, marked := strings.CutPrefix(names[0], "# "); marked && !strings.HasPrefix(name, "of ") {
		names[0] = name // as NumPy writes a header
	}
	if len(names) == width-1 && p.used[width-1] && hasRowNames(body) {
		names = slices.Insert(names, 0, "")
	}
	for last := len(names) - 1; last > 0 && names[last] == "" && !anyFilled(body, last); last-- {
		names = names[:last]
	}
	return names
}

// hasRowNames reports whether the first column could be R's row names, which are distinct. Where a
// decimal comma could have made the extra cell, they must also be words or rising whole numbers.
func hasRowNames(body []record) bool {
	seen, previous := map[string]bool{}, 0
	for i := range body {
		name := body[i].cells[0]
		n, err := strconv.Atoi(name)
		if seen[name] || body[i].bareComma && (err == nil && n <= previous || err != nil && shapeOf(name) != wordShape) {
			return false
		}
		seen[name], previous = true, n
	}
	return len(body) > 1
}

// isUnitsRow reports whether the first record has words over numbers, and nothing that data would have.
func (p *profile) isUnitsRow(body []record) bool {
	if len(body) < 2 {
		return false
	}
	values, words := p.overNumbers(&body[0])
	if values > 0 || words == 0 {
		return false
	}
	evident := words > 1
	for j, cell := range body[0].cells {
		if cell == "" {
			continue
		}
		if shapeOf(cell) == valueShape || slices.ContainsFunc(body[1:], func(r record) bool { return r.cell(j) == cell }) {
			return false
		}
		evident = evident || isUnit(strings.Trim(cell, "()[]"))
	}
	return evident
}

func anyFilled(records []record, column int) bool {
	return slices.ContainsFunc(records, func(r record) bool { return r.cell(column) != "" })
}

func firstFilled(cells []string) string {
	return cells[slices.IndexFunc(cells, func(cell string) bool { return cell != "" })]
}
