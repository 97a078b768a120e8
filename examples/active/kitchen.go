package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/table"
)

const recipeCount = 2000

// kitchen stands in for real experiments: it knows every recipe's yield, and measures it with noise.
type kitchen struct {
	seed         uint64
	recipes      *table.Table
	truth, noisy []float64
}

func newKitchen(seed uint64) kitchen {
	random, k := rand.New(rand.NewPCG(seed, 0)), kitchen{seed: seed}
	var temperatures, minutes, stirring []float64
	for range recipeCount {
		heat, time, stir := random.Float64(), random.Float64(), random.Float64()
		temperatures, minutes, stirring = append(temperatures, 120+100*heat), append(minutes, 10+50*time), append(stirring, 600*stir)
		// The best yields lie on a ridge: the hotter, the shorter.
		ridge, along := heat+0.7*time-0.95, heat-time-0.3
		yield := 30 + 50*math.Exp(-9*ridge*ridge-1.5*along*along) + 10*math.Sin(2.5*stir)
		k.truth, k.noisy = append(k.truth, yield), append(k.noisy, yield+random.NormFloat64())
	}
	k.recipes = &table.Table{Columns: []table.Column{
		table.Numbers("temperature", temperatures), table.Numbers("minutes", minutes), table.Numbers("stirring", stirring),
	}}
	return k
}

// measure returns the given recipes with their measured yields.
func (k kitchen) measure(rows []int) *table.Table {
	all := table.Table{Columns: append([]table.Column{table.Numbers("yield", k.noisy)}, k.recipes.Columns...)}
	return all.Select(rows)
}

func (k kitchen) error(believed []float64) float64 {
	return floats.Distance(believed, k.truth, 2) / math.Sqrt(recipeCount)
}

func (k kitchen) shortfall(measured []int) float64 {
	best := math.Inf(-1)
	for _, row := range measured {
		best = max(best, k.truth[row])
	}
	return floats.Max(k.truth) - best
}
