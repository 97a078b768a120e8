package hyper

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
)

// bananas is a product of pairs with x ~ N(0, 1) and y ~ N(x², 0.5²), so that E y = 1 though the mode has y = 0.
type bananas struct{ last []float64 }

func (b *bananas) Solve(_ context.Context, theta, gradient []float64, _ float64) (s Solution, _ error) {
	b.last = slices.Clone(theta)
	for i := 0; i < len(theta); i += 2 {
		x, miss := theta[i], theta[i+1]-theta[i]*theta[i]
		s.Bound -= x*x/2 + 2*miss*miss
		gradient[i], gradient[i+1] = -x+8*x*miss, -4*miss
	}
	return s, nil
}

func (*bananas) Keep(context.Context) {}

func (*bananas) Information(context.Context) (dense.Matrix, bool) { return dense.Matrix{}, false }

func TestChainsBringNodesOntoACurvedRidge(t *testing.T) {
	const pairs = 3
	parameters := slices.Repeat([]Parameter{{Lower: -30, Upper: 30, Information: 1}}, 2*pairs)
	offRidge := func(moves int) (meanSquare float64) {
		o := new(bananas)
		mode, err := Search(t.Context(), o, parameters, Settings{Tolerance: 1e-9})
		if err != nil {
			t.Fatal(err)
		}
		d, nodes, err := Integrate(t.Context(), o, parameters, mode, Plan{MostNodes: 32, MostSolves: 200, MostMoves: moves, Visit: func(node Node) error {
			if !slices.Equal(o.last, node.Theta) {
				t.Error("the objective was last solved somewhere else")
			}
			for i := 0; i < 2*pairs; i += 2 {
				off := node.Theta[i+1] - node.Theta[i]*node.Theta[i]
				meanSquare += node.Weight / pairs * off * off
			}
			return nil
		}})
		if err != nil || !d.Valid(len(nodes)) {
			t.Fatalf("%v, or the distribution is not valid", err)
		}
		return meanSquare
	}
	if before, after := offRidge(0), offRidge(1000); math.Abs(after-0.25) > 0.1 || before < 0.4 {
		t.Errorf("the nodes' mean square distance from the ridge goes from %v to %v, want 0.25", before, after)
	}
}

func TestNodesThinOutGradually(t *testing.T) {
	before := 32
	for rows := 10.0; rows < 5000; rows *= 1.05 {
		work := rows * rows * rows
		nodes := Afford(12, rows, work, cost.Estimate{Work: work, Bytes: 1}).MostNodes
		if nodes > before || float64(nodes) < 0.8*float64(before)-1 {
			t.Fatalf("%d nodes follow %d at %.0f rows", nodes, before, rows)
		}
		before = nodes
	}
	if before > 1 {
		t.Errorf("%d nodes are left", before)
	}
}
