package simd

// Fill sets every element of dst to a.
func Fill(dst []float64, a float64) { fillGo(dst, a) }

// Scale sets dst = a·x.
func Scale(dst []float64, a float64, x []float64) { scaleGo(dst, a, x) }

// Affine sets dst = a·x + b.
func Affine(dst []float64, a float64, x []float64, b float64) { affineGo(dst, a, x, b) }

// Axpy adds a·x to dst.
func Axpy(dst []float64, a float64, x []float64) { axpyGo(dst, a, x) }

// Axpby sets dst = a·x + b·dst.
func Axpby(dst []float64, a float64, x []float64, b float64) { axpbyGo(dst, a, x, b) }

// Add sets dst = x + y.
func Add(dst, x, y []float64) { addGo(dst, x, y) }

// Sub sets dst = x − y.
func Sub(dst, x, y []float64) { subGo(dst, x, y) }

// Mul sets dst = x·y.
func Mul(dst, x, y []float64) { mulGo(dst, x, y) }

// Div sets dst = x/y.
func Div(dst, x, y []float64) { divGo(dst, x, y) }

// AddMul adds x·y to dst.
func AddMul(dst, x, y []float64) { addMulGo(dst, x, y) }

// AddSquaredDiff adds (x − c)² to dst.
func AddSquaredDiff(dst, x []float64, c float64) { addSquaredDiffGo(dst, x, c) }

// Reciprocal sets dst = 1/x.
func Reciprocal(dst, x []float64) { reciprocalGo(dst, x) }

// Abs sets dst = |x|.
func Abs(dst, x []float64) { absGo(dst, x) }

// Clamp sets dst to x limited to [lo, hi]; NaN stays NaN.
func Clamp(dst, x []float64, lo, hi float64) { clampGo(dst, x, lo, hi) }

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { sqrtGo(dst, x) }

// Sum returns Σ x.
func Sum(x []float64) float64 { return sumGo(x) }

// Dot returns Σ x·y.
func Dot(x, y []float64) float64 { return dotGo(x, y) }

// Dot3 returns Σ x·y·z.
func Dot3(x, y, z []float64) float64 { return dot3Go(x, y, z) }

// Exp sets dst = eˣ, or 0 where x < −708, so that no result is subnormal.
func Exp(dst, x []float64) { expGo(dst, x) }

// ExpAffine is Exp of a·x + b.
func ExpAffine(dst []float64, a float64, x []float64, b float64) { expAffineGo(dst, a, x, b) }

// Log sets dst = log x.
func Log(dst, x []float64) { logGo(dst, x) }

// Log1p sets dst = log(1 + x).
func Log1p(dst, x []float64) { log1pGo(dst, x) }

// Erfc sets dst = erfc x.
func Erfc(dst, x []float64) { erfcGo(dst, x) }

// Erfcx sets dst = exp(x²)·erfc x, which does not underflow for large x.
func Erfcx(dst, x []float64) { erfcxGo(dst, x) }

// NormalCDF sets dst = Φ(x), the standard normal distribution function.
func NormalCDF(dst, x []float64) { normalCDFGo(dst, x) }

// TileSize returns the largest Tile of this processor. The rows divide the columns.
func TileSize() (rows, cols int) { return 4, 12 }

var (
	copyRows  = copyRowsGo
	transpose = transposeGo
	dotRows   = dotRowsGo
	addRows   = addRowsGo
)

func multiplyTile(t *Tile, squares bool) { multiplyTileGo(t, squares) }
func substituteTile(t *Tile, upper bool) { substituteTileGo(t, upper) }
