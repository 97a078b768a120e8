package read

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/table"
)

// A mode is how the cells of a field are parsed.
type mode uint8

const (
	unreadMode mode = iota
	emptyMode       // it has neither a name nor, so far, values
	numberMode      // plain numbers become values, and the rest words
	dateMode        // dates that no order can change become values
	factorMode      // only whole numbers that can be spelt again as they were become values
	textMode        // every cell is a word, so that numbers among labels keep their spelling
)

// delimited is the source for CSV and its kin.
type delimited struct {
	*reader
	chunks    *chunker
	separator byte
	header    []byte // its line, which comes again where files were joined
	modes     []mode
	skipped   skipped
}

// skipped counts the lines in the body that are no rows.
type skipped struct{ empty, comments, headers int }

func (r *reader) openDelimited(chunks *chunker, head []byte, tabs bool) (source, error) {
	separator, length := separatorLine(head)
	head, chunks.rest = head[length:], chunks.rest[length:]
	var s splitting
	switch {
	case length > 0:
		s = splitBy(separator, head)
	case tabs:
		s = splitBy('\t', head)
	default:
		s = findSeparator(head)
	}
	switch {
	case s.err != nil && !errors.Is(s.err, errOpenQuote):
		return nil, s.err
	case len(s.records) == 0 && s.err != nil:
		return nil, fault("in the header, %v", s.err)
	case len(s.records) == 0:
		return nil, fault("the file is empty")
	}

	l := r.findLayout(s.records)
	body := s.records[l.first:]
	if err := r.plan(l.names, func(j int) bool { return anyFilled(body, j) }); err != nil {
		return nil, err
	}
	d := &delimited{reader: r, chunks: chunks, separator: s.separator}
	if l.header >= 0 && len(l.names) > 1 {
		d.header = bytes.Clone(bytes.TrimRight(head[s.records[l.header].start:s.records[l.header].end], "\r\n"))
	}
	if l.first > 0 {
		chunks.rest = chunks.rest[s.records[l.first-1].end:]
	}
	chunks.cut = (&splitter{separator: s.separator}).chunkLength
	chunks.size = min(max(len(l.names)<<10, smallChunk), batchBytes/2) // enough rows to copy columns in runs
	r.pointInDoubt, r.mayHaveTotal = s.separator == ';', true
	d.chooseModes(body)
	return d, nil
}

// chooseModes looks at the first rows for the quickest way to parse each field, and for the decimal mark.
func (d *delimited) chooseModes(body []record) {
	var found evidence
	d.modes = make([]mode, len(d.fields))
	column := make([]string, len(body))
	for j := range d.fields {
		f := &d.fields[j]
		for i := range body {
			column[i] = body[i].cell(j)
		}
		switch {
		case f.unnamed && d.options.Use == nil && !anyFilled(body, j):
			d.modes[j] = emptyMode
		case f.slot == noSlot:
			d.modes[j] = unreadMode
		case f.wantsText():
			d.modes[j] = textMode
		default:
			d.modes[j] = modeOf(column)
			found.addColumn(column)
			if f.wantsSpelling() {
				d.modes[j] = factorMode
			}
		}
	}
	d.settleDecimal(found)
	if d.separator == ',' && d.settled.Decimal == comma && d.options.Decimal == "" {
		d.note("commas within quoted numbers are read as decimal marks")
	}
}

func modeOf(column []string) mode {
	numbers, dates := false, false
	for _, cell := range column {
		if table.IsMissing(cell) || isAbsent(cell) {
			continue
		}
		if marksOf(cell) != 0 {
			numbers = true
		} else if _, ok := certainDate(cell); ok {
			dates = true
		} else {
			return textMode
		}
	}
	switch {
	case numbers && dates:
		return textMode
	case dates:
		return dateMode
	}
	return numberMode
}

// certainDate reads a cell that can only be one date.
func certainDate(cell string) (days float64, ok bool) {
	d, ok := readDate(cell)
	return d.days[0], ok && !d.doubtful && d.valid == anyOrder && d.agrees(anyOrder)
}

func (d *delimited) next(ctx context.Context) (*batch, error) {
	stage := newStage(d.slots)
	defer stage.release()
	parsers := make([]*rowParser, threadsFor(ctx, d.chunks))
	blocks, rows, err := parseChunks(ctx, d.reader, d.chunks, func(worker int, text []byte) parsed[block] {
		if parsers[worker] == nil {
			parsers[worker] = d.newParser(worker)
		}
		return parsers[worker].parse(text, stage)
	})
	if err != nil {
		return nil, err
	}
	words := make([][]dictionary, len(parsers))
	for worker, p := range parsers {
		if p != nil {
			words[worker] = p.words
			d.skipped.empty += p.skipped.empty
			d.skipped.comments += p.skipped.comments
			d.skipped.headers += p.skipped.headers
		}
	}
	b := &batch{slots: stage.gather(ctx, blocks, rows, words), rows: rows, last: d.chunks.done()}
	for j, m := range d.modes {
		switch slot := d.fields[j].slot; {
		case m == dateMode:
			b.slots[slot].plainKind = table.Time
		case m == numberMode && d.settled.Decimal == "" && !d.pointInDoubt && hasFraction(b.slots[slot].values):
			d.settled.Decimal = point
		}
	}
	if b.last {
		d.noteSkipped(d.skipped)
	}
	return b, nil
}

func isFraction(v float64) bool { return v != float64(int64(v)) && math.Abs(v) < 1<<52 }

func hasFraction(values []float64) bool {
	for _, v := range values {
		if isFraction(v) {
			return true
		}
	}
	return false
}

func (r *reader) noteSkipped(s skipped) {
	if s.empty > 0 {
		r.note("skipped %s", counted(s.empty, "empty row"))
	}
	if s.comments > 0 {
		r.note("skipped %s among the data", counted(s.comments, "comment line"))
	}
	if s.headers > 0 {
		r.note("skipped %s of the header among the data", counted(s.headers, "repeat"))
	}
}
