package simd

// MaxTileRows and MaxTileCols are multiples of every implementation's TileSize.
const (
	MaxTileRows = 8
	MaxTileCols = 24
)

// Tile is a product small enough for its result to stay in registers: Rows and Cols are at least 1 and at most
// TileSize. A is Rows×Depth with any steps; B is Depth×Cols and C is Rows×Cols, both with contiguous rows.
//
// For speed the methods check no bounds. Nothing outside the three matrices is read or written.
type Tile struct {
	Rows, Cols, Depth  int
	A, B, C            []float64
	ARowStep, AColStep int
	BStep, CStep       int
	Alpha, Beta        float64
	Next               []float64 // Depth elements to bring into the cache meanwhile; only a hint
}

// Multiply sets C = Alpha·A·B + Beta·C. C is not read when Beta is 0.
func (t *Tile) Multiply() { multiplyTile(t, false) }

// AddSquares adds the sum of squares of each column of A·B to the first row of C.
func (t *Tile) AddSquares() { multiplyTile(t, true) }

// Substitute sets C = A⁻¹·C, where A is a lower or upper triangle of order Rows.
func (t *Tile) Substitute(upper bool) { substituteTile(t, upper) }

func multiplyTileGo(t *Tile, squares bool) {
	for i := 0; i < t.Rows; i += 2 {
		for j := 0; j < t.Cols; j += 4 {
			sums := t.sums(i, j)
			for r := range min(2, t.Rows-i) {
				t.store(i+r, j, sums[r][:min(4, t.Cols-j)], squares)
			}
		}
	}
}

// sums returns the 2×4 block of A·B at (i, j). Past an edge it repeats the last row or column.
func (t *Tile) sums(i, j int) [2][4]float64 {
	var s00, s01, s02, s03, s10, s11, s12, s13 float64
	a, b := t.A, t.B
	p, q := i*t.ARowStep, j
	below := min(1, t.Rows-1-i) * t.ARowStep
	last := t.Cols - 1 - j
	j1, j2, j3 := min(1, last), min(2, last), min(3, last)
	for range t.Depth {
		a0, a1 := a[p], a[p+below]
		b0, b1, b2, b3 := b[q], b[q+j1], b[q+j2], b[q+j3]
		s00, s01, s02, s03 = s00+a0*b0, s01+a0*b1, s02+a0*b2, s03+a0*b3
		s10, s11, s12, s13 = s10+a1*b0, s11+a1*b1, s12+a1*b2, s13+a1*b3
		p, q = p+t.AColStep, q+t.BStep
	}
	return [2][4]float64{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
}

// store folds part of row i of A·B, from column j, into C.
func (t *Tile) store(i, j int, sums []float64, squares bool) {
	switch {
	case squares:
		addMulGo(t.C[j:j+len(sums)], sums, sums)
	case t.Beta == 0:
		scaleGo(t.C[i*t.CStep+j:][:len(sums)], t.Alpha, sums)
	default:
		axpbyGo(t.C[i*t.CStep+j:][:len(sums)], t.Alpha, sums, t.Beta)
	}
}

func substituteTileGo(t *Tile, upper bool) {
	first, step := 0, 1
	if upper {
		first, step = t.Rows-1, -1
	}
	for i := first; 0 <= i && i < t.Rows; i += step {
		row := t.C[i*t.CStep:][:t.Cols]
		for j := first; j != i; j += step {
			axpyGo(row, -t.A[i*t.ARowStep+j*t.AColStep], t.C[j*t.CStep:])
		}
		scaleGo(row, 1/t.A[i*(t.ARowStep+t.AColStep)], row)
	}
}
