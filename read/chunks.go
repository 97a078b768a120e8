package read

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

const (
	smallChunk = 64 << 10 // text and its numbers fit in a core's cache
	batchBytes = 2 << 20
	headLines  = 32
)

// A chunker cuts text into chunks of whole records. The cuts depend on the text alone.
type chunker struct {
	in   io.Reader
	cut  func(text []byte) int // the length of the whole records that start text
	size int                   // of a chunk, unless one record is longer
	rest []byte                // read, but not yet in a chunk
	eof  bool
}

// head returns the first lines, which stay unread.
func (c *chunker) head() (text []byte, err error) {
	for want := smallChunk; ; want *= 2 {
		if c.rest, err = c.fill(c.rest, want); err != nil || c.eof {
			return c.rest, err
		}
		text = c.rest[:wholeLines(c.rest)]
		if len(text) == 0 && want >= maxLineBytes {
			return nil, lineTooLong()
		}
		if want >= maxLineBytes || max(bytes.Count(text, []byte{'\n'}), bytes.Count(text, []byte{'\r'})) >= headLines {
			return text, nil
		}
	}
}

// fill reads until text has want bytes, or ends, and then with a line end.
func (c *chunker) fill(text []byte, want int) ([]byte, error) {
	for len(text) < want && !c.eof {
		if len(text) == cap(text) {
			text = slices.Grow(text, min(max(3*len(text), 8<<10), want-len(text))+numberSlack)
		}
		n, err := c.in.Read(text[len(text):min(cap(text), want)])
		text, c.eof = text[:len(text)+n], errors.Is(err, io.EOF)
		if err != nil && !c.eof {
			return nil, err
		}
		if c.eof && len(text) > 0 && !isLineEnd(text[len(text)-1]) {
			text = append(text, '\n')
		}
	}
	return slices.Grow(text, numberSlack), nil
}

// next returns the next chunk, in buf if it fits. A chunk ends with a line end, and has room
// beyond it for scanNumber.
func (c *chunker) next(buf []byte) (text []byte, err error) {
	if c.eof { // a short file is its own chunk
		text, c.rest = c.rest, nil
		return text, nil
	}
	text = append(slices.Grow(buf[:0], c.size+numberSlack), c.rest...)
	for want := c.size; ; want *= 2 {
		if text, err = c.fill(text, want); err != nil || c.eof {
			c.rest = nil
			return text, err
		}
		if n := c.cut(text); n > 0 {
			c.rest = append(c.rest[:0], text[n:]...)
			return text[:n], nil
		}
		if want >= maxLineBytes {
			return nil, lineTooLong()
		}
	}
}

func (c *chunker) done() bool { return c.eof && len(c.rest) == 0 }

func lineTooLong() error {
	return fault("a line is longer than the limit of %d MiB, or a quote is never closed", maxLineBytes>>20)
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// wholeLines returns the length of the complete lines that start text. A final CR may be half of a CRLF.
func wholeLines(text []byte) int {
	text = bytes.TrimSuffix(text, []byte{'\r'})
	n := len(text)
	for n > 0 && !isLineEnd(text[n-1]) {
		n--
	}
	return n
}

// pastLineEnd returns the position after the LF, CR or CRLF at text[i].
func pastLineEnd(text []byte, i int) int {
	if text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n' {
		return i + 2
	}
	return i + 1
}

// lineEnd returns the position of the first line end at or after i.
func lineEnd(text []byte, i int) int {
	for !isLineEnd(text[i]) {
		i++
	}
	return i
}

// A parsed is the outcome of one chunk. The row of its error counts from the chunk's start.
type parsed[T any] struct {
	block T
	rows  int
	err   error
}

// threadsFor returns how many workers parseChunks will use.
func threadsFor(ctx context.Context, c *chunker) int {
	if c.eof {
		return 1
	}
	return parallel.Threads(ctx)
}

// parseChunks parses the chunks of one batch on all threads, each of which takes its turn to read.
// It returns their blocks in order and the number of rows, or the first error in the text.
func parseChunks[T any](ctx context.Context, r *reader, c *chunker, parse func(worker int, text []byte) parsed[T]) ([]T, int, error) {
	var (
		turn     sync.Mutex
		outcomes []*parsed[T]
		failed   bool
	)
	limit := batchBytes / c.size
	if r.whole {
		limit = math.MaxInt
	}
	take := func(previous *parsed[T], buf []byte) (*parsed[T], []byte) {
		turn.Lock()
		defer turn.Unlock()
		failed = failed || previous != nil && previous.err != nil
		if failed || c.done() || len(outcomes) == limit || ctx.Err() != nil {
			return nil, nil
		}
		outcome := new(parsed[T])
		outcomes = append(outcomes, outcome)
		if buf, outcome.err = c.next(buf); outcome.err != nil {
			failed = true
			return nil, nil
		}
		return outcome, buf
	}
	threads := threadsFor(ctx, c)
	parallel.For(threads, threads, func(_, worker int) {
		for outcome, text := take(nil, nil); outcome != nil; outcome, text = take(outcome, text) {
			*outcome = parse(worker, text)
		}
	})

	blocks, rows := make([]T, len(outcomes)), 0
	for k, outcome := range outcomes {
		if outcome.err != nil {
			if inData, ok := errors.AsType[*table.Error](outcome.err); ok && inData.Row > 0 {
				inData.Row += r.rows + rows
			}
			return nil, 0, outcome.err
		}
		blocks[k], rows = outcome.block, rows+outcome.rows
	}
	return blocks, rows, ctx.Err()
}
