package hyper

import (
	"math"

	"github.com/vgauss/vgauss/internal/cost"
)

// Afford returns the plan for a model whose every node is a whole fit that predicts on its own, as a Gaussian
// process's is. It has p integrated parameters and so many rows; a solve with its gradient costs the work solve, and
// each node costs node to rebuild and to store.
//
// The parameters' uncertainty adds a share of about p/rows to a predictive variance, which k nodes estimate with a
// relative error of √(2/k). So there are as many nodes as keep the error under 2% of the variance, or as cost next
// to nothing. They thin out gradually as the rows grow, and end at the mode alone. The work of
// placing them well falls off in the same way.
func Afford(p int, rows, solve float64, node cost.Estimate) Plan {
	const (
		accuracy   = 0.02
		mostNodes  = 32
		mostMoves  = 512
		negligible = cost.Budget / 250
		mostBytes  = 4 << 20
	)
	needed := 2 * math.Pow(float64(p)/rows/accuracy, 2)
	nodes := min(max(needed, negligible/node.Work), cost.Budget/2/node.Work, mostBytes/node.Bytes, mostNodes)
	moves := min(max(needed/300, 0.02), 1) * cost.Budget / solve
	return Plan{MostNodes: int(nodes), MostSolves: int(5 * negligible / solve), MostMoves: int(min(moves, mostMoves))}
}
