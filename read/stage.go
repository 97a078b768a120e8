package read

import (
	"context"
	"sync"

	"github.com/vgauss/vgauss/internal/parallel"
)

const (
	maxLanes    = 16
	heapCells   = 1 << 19 // a stage this small is left to the garbage collector
	slabCells   = 1 << 18
	workerShift = 32 // a staged word's code is its worker's number above that worker's own code
)

// A stage holds parsed cells until the number of rows is known. Growing the columns instead would
// leave garbage of several times their size. The stage's memory comes from the system, in lanes of a
// few columns, and each lane goes back as soon as it is copied out, so the peak is the table plus one lane.
type stage struct {
	slots, laneWidth int

	mu     sync.Mutex
	staged int
	lanes  []lane
}

type lane struct {
	slabs [][]float64
	free  []float64
}

// A block is one chunk's cells: for each lane, column after column.
type block struct {
	rows  int
	lanes [maxLanes][]float64
}

func newStage(slots int) *stage {
	width := max((slots+maxLanes-1)/maxLanes, 1)
	return &stage{slots: slots, laneWidth: width, lanes: make([]lane, (slots+width-1)/width)}
}

func (s *stage) columnsOf(lane int) (from, to int) {
	return lane * s.laneWidth, min((lane+1)*s.laneWidth, s.slots)
}

// add stages cells that come row by row.
func (s *stage) add(cells []float64, rows int) (block, error) {
	b := block{rows: rows}
	for k := range s.lanes {
		from, to := s.columnsOf(k)
		room, err := s.reserve(&s.lanes[k], rows*(to-from))
		if err != nil {
			return b, err
		}
		b.lanes[k] = room
		for j := from; j < to; j, room = j+1, room[rows:] {
			for i, at := 0, j; i < len(room[:rows]); i, at = i+1, at+s.slots {
				room[i] = cells[at]
			}
		}
	}
	return b, nil
}

func (s *stage) reserve(l *lane, n int) ([]float64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.staged += n; s.staged <= heapCells {
		return make([]float64, n), nil
	}
	if len(l.free) < n {
		slab, err := mapSlab(max(slabCells, 8*n))
		if err != nil {
			return nil, fault("the table does not fit in memory: %v", err)
		}
		l.slabs, l.free = append(l.slabs, slab), slab
	}
	room := l.free[:n]
	l.free = l.free[n:]
	return room, nil
}

func (l *lane) release() {
	for _, slab := range l.slabs {
		unmapSlab(slab)
	}
	*l = lane{}
}

func (s *stage) release() {
	for k := range s.lanes {
		s.lanes[k].release()
	}
}

// gather joins the blocks into columns. words holds each worker's dictionary for each slot.
func (s *stage) gather(ctx context.Context, blocks []block, rows int, words [][]dictionary) []cells {
	columns := make([]cells, s.slots)
	threads := min(parallel.Threads(ctx), len(blocks))
	for k := range s.lanes {
		from, to := s.columnsOf(k)
		parallel.For(threads, to-from, func(_, j int) {
			if ctx.Err() != nil {
				return
			}
			c := &columns[from+j]
			c.values = make([]float64, 0, rows)
			for i := range blocks {
				n := blocks[i].rows
				c.values = append(c.values, blocks[i].lanes[k][j*n:(j+1)*n]...)
			}
			c.adoptWords(words, from+j)
		})
		s.lanes[k].release()
	}
	return columns
}

// adoptWords replaces the workers' codes by the column's own, which do not depend on who parsed what.
func (c *cells) adoptWords(words [][]dictionary, slot int) {
	adopted, count := make([][]float64, len(words)), 0
	for worker, own := range words {
		if own != nil {
			adopted[worker] = make([]float64, len(own[slot].words))
			c.loose = own[slot].loose
			count += len(own[slot].words)
		}
	}
	if count == 0 {
		return
	}
	for i, v := range c.values {
		if code, ok := wordOf(v); ok {
			worker, own := code>>workerShift, code&(1<<workerShift-1)
			if adopted[worker][own] == 0 {
				adopted[worker][own] = wordCell(c.code(words[worker][slot].words[own]))
			}
			c.values[i] = adopted[worker][own]
		}
	}
}
