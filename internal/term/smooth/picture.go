package smooth

import "math"

// Picture returns points that show a term: every region, the nodes of the first few series, or a grid over the box of
// its inputs. A grid runs along the first two inputs, the second faster, and has any others at the middle of their range.
func Picture(b Basis, box [][2]float64, levels int) Points {
	const alongCurve, alongSurface = 200, 32
	if series, ok := b.(interface{ picture() Points }); ok {
		return series.picture()
	}
	if len(box) == 0 {
		at := Points{Len: levels}
		for level := range int32(levels) {
			at.Level = append(at.Level, level)
		}
		return at
	}
	at, along := Points{Len: alongCurve, X: make([][]float64, len(box))}, alongCurve
	if len(box) > 1 {
		at.Len, along = alongSurface*alongSurface, alongSurface
	}
	for i := range at.Len {
		for input, ends := range box {
			share := 0.5
			if input < 2 {
				share = float64([]int{i * along / at.Len, i % along}[input]) / float64(along-1)
			}
			at.X[input] = append(at.X[input], (1-share)*ends[0]+share*ends[1])
		}
	}
	return at
}

func (l *timeline) picture() Points {
	const mostSeries, mostEach = 6, 1000
	at := Points{X: make([][]float64, 1)}
	for shown, from := 0, 0; shown < mostSeries && from < len(l.order); shown++ {
		series := l.Series[l.order[from]]
		count := l.rank(series, math.Inf(1)) - from
		for k := range min(count, mostEach) {
			node := l.order[from+k*(count-1)/max(min(count, mostEach)-1, 1)]
			at.Len, at.X[0], at.Level = at.Len+1, append(at.X[0], l.Origin+l.Step*l.Times[node]), append(at.Level, series)
		}
		from += count
	}
	return at
}
