package main

import (
	"fmt"
	"math"
)

func smooths(t *trial) {
	const formula = "y ~ s(x1) + s(x2) + s(x3) + s(x4)"
	random := seeded()
	file := t.write("smooths.csv", "x1,x2,x3,x4,y\n", 1_000_000, func(line []byte, _ int) []byte {
		x1, x2, x3, x4 := random.Float64(), random.Float64(), random.Float64(), random.Float64()
		f := math.Sin(2*math.Pi*x1) + math.Exp(2*x2)/3 + 2*math.Exp(-40*(x3-0.3)*(x3-0.3)) - 1.5
		return fmt.Appendf(line, "%.6g,%.6g,%.6g,%.6g,%g", x1, x2, x3, x4, label(f, random))
	})
	t.race("four `s()`", t.bestFit(3, file, "--formula", formula), t.ask(mgcv, "smooths", file, formula), "")
}
