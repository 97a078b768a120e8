package read

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

// looksLikeLIBSVM reports whether the first line with more than a number is "label index:value".
func looksLikeLIBSVM(head []byte) bool {
	for i := 0; i < len(head); {
		end := lineEnd(head, i)
		line, _, _ := bytes.Cut(head[i:min(end, i+256)], []byte{'#'})
		for k, token := range bytes.Fields(line) {
			index, value, paired := bytes.Cut(token, []byte{':'})
			if paired || k > 0 {
				return paired && marksOf(string(value))&byPoint != 0 &&
					(string(index) == "qid" || len(index) > 0 && digitRun(string(index)) == len(index))
			}
			if len(bytes.Trim(token, "+-.,0123456789eE")) > 0 {
				return false
			}
		}
		i = end + 1
	}
	return false
}

// libsvm is the source for sparse rows: label, qid:n, index:value …, # comment.
type libsvm struct {
	*reader
	chunks *chunker

	baseIsSure bool // the file or the user has shown it
}

// A sparseBlock is one chunk's rows, with the indices as the file has them.
type sparseBlock struct {
	labels  cells
	ends    []int
	index   []int32
	values  []float64
	highest int32
	zeroRow int // the first row with index 0, counted from 1
	hasQID  bool
}

func (r *reader) openLIBSVM(chunks *chunker) (source, error) {
	chunks.cut = wholeLines
	r.settled.Decimal = point
	return &libsvm{reader: r, chunks: chunks}, r.plan([]string{Label}, func(int) bool { return true })
}

func (l *libsvm) next(ctx context.Context) (*batch, error) {
	blocks, rows, err := parseChunks(ctx, l.reader, l.chunks, func(_ int, text []byte) parsed[sparseBlock] {
		lines, pairs := bytes.Count(text, []byte{'\n'}), bytes.Count(text, []byte{':'})
		b := sparseBlock{ends: make([]int, 0, lines), index: make([]int32, 0, pairs), values: make([]float64, 0, pairs), highest: -1}
		b.labels.values = make([]float64, 0, lines)
		if err := b.parse(text); err != nil {
			return parsed[sparseBlock]{err: err}
		}
		return parsed[sparseBlock]{block: b, rows: len(b.ends)}
	})
	if err != nil {
		return nil, err
	}
	if rows == 0 && l.rows == 0 && l.chunks.done() {
		return nil, fault("the file is empty")
	}
	if slices.ContainsFunc(blocks, func(b sparseBlock) bool { return b.hasQID }) {
		l.note("the qid of each row is not used")
	}
	if err := l.settleBase(blocks); err != nil {
		return nil, err
	}
	b := &batch{slots: make([]cells, l.slots), sparse: l.join(ctx, blocks, rows), rows: rows, last: l.chunks.done()}
	for k := range b.slots {
		b.slots[k] = joinLabels(blocks, rows)
	}
	return b, nil
}

func (l *libsvm) join(ctx context.Context, blocks []sparseBlock, rows int) *table.Sparse {
	base := baseOf(l.settled.IndexBase)
	s := &table.Sparse{Cols: l.options.Defaults.Features, Base: base, Starts: make([]int, 1, rows+1)}
	if model := l.options.Defaults; model.Features > 0 { // features go by the model's names
		s.Base = baseOf(model.IndexBase)
	}
	offsets, entries := make([]int, len(blocks)), 0
	for k := range blocks {
		for _, end := range blocks[k].ends {
			s.Starts = append(s.Starts, entries+end)
		}
		offsets[k], entries = entries, entries+len(blocks[k].index)
		s.Cols = max(s.Cols, int(blocks[k].highest)+1-base)
	}
	l.settled.Features = s.Cols
	s.Index, s.Values = make([]int32, entries), make([]float64, entries)
	parallel.For(parallel.Threads(ctx), len(blocks), func(_, k int) {
		index, base := s.Index[offsets[k]:], int32(base)
		for at, j := range blocks[k].index {
			index[at] = j - base
		}
		copy(s.Values[offsets[k]:], blocks[k].values)
	})
	return s
}

func joinLabels(blocks []sparseBlock, rows int) cells {
	joined := cells{values: make([]float64, 0, rows)}
	for k := range blocks {
		labels := &blocks[k].labels
		for _, v := range labels.values {
			if code, ok := wordOf(v); ok {
				v = wordCell(joined.code(labels.words[code]))
			}
			joined.values = append(joined.values, v)
		}
	}
	return joined
}

func skipBlanks(text []byte, i int) int {
	for text[i] == ' ' || text[i] == '\t' {
		i++
	}
	return i
}

func endsToken(c byte) bool { return c == ' ' || c == '\t' || c == '#' || isLineEnd(c) }

func tokenAt(text []byte, i int) []byte {
	end := i
	for !endsToken(text[end]) {
		end++
	}
	return text[i:end]
}

func (b *sparseBlock) parse(text []byte) *table.Error {
	for i := 0; i < len(text); i = lineEnd(text, i) + 1 {
		if i = skipBlanks(text, i); endsToken(text[i]) {
			continue
		}
		label := tokenAt(text, i)
		switch {
		case bytes.IndexByte(label, ':') >= 0:
			b.labels.addText("")
		case bytes.IndexByte(label, ',') >= 0:
			return faultAt(len(b.ends), "", "%s is not one label: a LIBSVM row is label index:value …", quote(string(label)))
		default:
			b.labels.values = append(b.labels.values, wordCell(b.labels.codeOfBytes(label)))
			i += len(label)
		}
		var err *table.Error
		if i, err = b.parseFeatures(text, i); err != nil {
			err.Row = len(b.ends) + 1
			return err
		}
		b.ends = append(b.ends, len(b.index))
	}
	return nil
}

// parseFeatures adds the entries at text[i], up to a comment or the line's end.
func (b *sparseBlock) parseFeatures(text []byte, i int) (end int, err *table.Error) {
	first, previous, rising := len(b.index), -1, true
	for i = skipBlanks(text, i); !endsToken(text[i]); i = skipBlanks(text, end) {
		// An index has at most eight digits, or is past the limit.
		digits, n := leadingDigits(binary.LittleEndian.Uint64(text[i : i+8]))
		index, v := int(digits), 0.0
		switch at := i + n + 1; {
		case n == 0 || text[at-1] != ':' || index > maxFeatureIndex:
			end = 0
		case text[at] == '1' && text[at+1] == ' ': // as in every entry of binary data
			v, end = 1, at+1
		default:
			v, end = scanNumber(text, at, '.')
		}
		if end == 0 || !endsToken(text[end]) {
			token := tokenAt(text, i)
			if end = i + len(token); bytes.HasPrefix(token, []byte("qid:")) {
				b.hasQID = true
				continue
			}
			if index, v, err = unusualEntry(string(token)); err != nil {
				return 0, err
			}
		}
		rising, previous = rising && index > previous, index
		b.index, b.values = append(b.index, int32(index)), append(b.values, v)
	}
	return i, b.finishRow(entries{b.index[first:], b.values[first:]}, rising)
}

// unusualEntry reads an index:value pair whose value is spelt like +1 or 01, or says what is wrong with it.
func unusualEntry(token string) (index int, v float64, _ *table.Error) {
	before, after, _ := strings.Cut(token, ":")
	if before == "" || after == "" || digitRun(before) < len(before) {
		return 0, 0, fault("%s is not of the form index:value", quote(token))
	}
	index, err := strconv.Atoi(before)
	if err != nil || index > maxFeatureIndex {
		return 0, 0, fault("the index in %s is past the limit of %d", quote(token), maxFeatureIndex)
	}
	v, err = strconv.ParseFloat(after, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || strings.ContainsAny(after, "xX_") {
		return 0, 0, fault("the value in %s is not a finite number", quote(token))
	}
	return index, v, nil
}

func (b *sparseBlock) finishRow(row entries, rising bool) *table.Error {
	if !rising {
		sort.Sort(row)
		for k := 1; k < row.Len(); k++ {
			if row.index[k] == row.index[k-1] {
				return fault("has index %d twice", row.index[k])
			}
		}
	}
	if row.Len() > 0 {
		b.highest = max(b.highest, row.index[row.Len()-1])
		if row.index[0] == 0 && b.zeroRow == 0 {
			b.zeroRow = len(b.ends) + 1
		}
	}
	return nil
}

// entries sorts a row by index.
type entries struct {
	index  []int32
	values []float64
}

func (e entries) Len() int           { return len(e.index) }
func (e entries) Less(i, j int) bool { return e.index[i] < e.index[j] }
func (e entries) Swap(i, j int) {
	e.index[i], e.index[j] = e.index[j], e.index[i]
	e.values[i], e.values[j] = e.values[j], e.values[i]
}
