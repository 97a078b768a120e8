package sparse

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
)

// clique is a step of the elimination: some columns with the same structure, and the later columns that they meet.
type clique struct{ columns, below []int32 }

// quotient is the graph of the columns not yet eliminated, in which each eliminated pivot is an element that stands for
// the clique it left (George and Liu 1989). Columns with the same neighbours merge into one weighted variable.
type quotient struct {
	variables, elements [][]int32 // that each variable meets
	members             [][]int32 // of each element; nil once a later one has absorbed it
	weight              []int32   // 0 once merged or eliminated
	next, last          []int32   // list the columns of a variable

	// degree is the weight of a variable's neighbours, or only a lower bound if it is stale.
	degree []int32
	stale  []bool
	hash   []uint64 // of the variable with its neighbours

	seen  []int
	stamp int
	reach []int32
}

func newQuotient(p *Pattern) (q *quotient, live []int32) {
	d := p.Columns()
	q = &quotient{
		variables: make([][]int32, d), elements: make([][]int32, d), members: make([][]int32, d),
		weight: make([]int32, d), next: slices.Repeat([]int32{-1}, d), last: make([]int32, d),
		degree: make([]int32, d), stale: slices.Repeat([]bool{true}, d), hash: make([]uint64, d), seen: make([]int, d),
	}
	neighbours, elements := slices.Clone(p.Neighbours), make([]int32, len(p.Neighbours))
	for j := range int32(d) {
		if from, to := p.Starts[j], p.Starts[j+1]; p.Slot[j] < 0 {
			q.variables[j], q.elements[j] = neighbours[from:to], elements[from:from:to]
			q.weight[j], q.last[j], q.degree[j] = 1, j, int32(to-from)
			live = append(live, j)
		}
	}
	return q, live
}

// minimumDegree orders the columns outside the border. Each round eliminates many variables of nearly the least degree
// that do not meet each other (Liu 1985), and a degree is counted again only when its lower bound makes it a candidate.
// It reports false as soon as a factorisation is known to take more work than the allowance.
func minimumDegree(ctx context.Context, p *Pattern, allowance float64) (steps []clique, work float64, ok bool) {
	q, live := newQuotient(p)
	left, k := len(live), p.Outputs
	steps = make([]clique, 0, left)
	storage := make([]int32, 0, left+len(p.Neighbours)/2)
	expand := func(variables ...int32) []int32 {
		first := len(storage)
		for _, v := range variables {
			for j := v; j >= 0; j = q.next[j] {
				storage = append(storage, j)
			}
		}
		return storage[first:len(storage):len(storage)]
	}
	var candidates []int32
	for len(live) > 0 {
		least := q.degree[slices.MinFunc(live, q.compare)]
		if ctx.Err() != nil || work+max(supernodeWork(int(least)*k, 0), q.leastWork(live, left, k)) > allowance {
			return nil, 0, false
		}
		candidates = q.candidates(candidates[:0], live, least+least/4+1)
		for _, v := range candidates {
			width := int(q.weight[v])
			if q.stale[v] || width == 0 {
				continue
			}
			own := supernodeWork(width*k, int(q.degree[v])*k)
			if own > supernodeWork(left*k, 0)-supernodeWork((left-width)*k, 0) && q.degree[v] > 0 { // the rest is quicker dense
				work += supernodeWork(left*k, 0)
				live = slices.DeleteFunc(live, func(v int32) bool { return q.weight[v] == 0 })
				return append(steps, clique{columns: expand(live...)}), work, work <= allowance
			}
			steps = append(steps, clique{expand(v), expand(q.eliminate(v)...)})
			work, left = work+own, left-width
		}
		live = slices.DeleteFunc(live, func(v int32) bool { return q.weight[v] == 0 })
	}
	return steps, work, work <= allowance
}

// leastWork is about the least that factoring the columns left could take. If they meet δ others each, the factor's
// columns have δ/2 entries on average, and the sum of their squares is 3/4·(δ/left)² of a dense factor's or more.
// δ is the median of a sample.
func (q *quotient) leastWork(live []int32, left, outputs int) float64 {
	var degrees [9]int32
	for i := range degrees {
		for _, u := range q.neighbours(live[i*len(live)/len(degrees)]) {
			degrees[i] += q.weight[u]
		}
	}
	slices.Sort(degrees[:])
	share := float64(degrees[len(degrees)/2]) / float64(left)
	return 0.75 * share * share * supernodeWork(left*outputs, 0)
}

func (q *quotient) compare(a, b int32) int { return cmp.Compare(q.degree[a], q.degree[b]) }

// candidates appends the variables whose true degree is at most limit, the least first, having merged those alike.
func (q *quotient) candidates(list, live []int32, limit int32) []int32 {
	for _, v := range live {
		if q.degree[v] <= limit && q.stale[v] {
			q.recount(v)
			list = append(list, v)
		}
	}
	for _, v := range list {
		if q.weight[v] > 0 && q.degree[v] <= limit {
			q.mergeAlike(v)
		}
	}
	list = list[:0]
	for _, v := range live {
		if q.degree[v] <= limit && q.weight[v] > 0 {
			list = append(list, v)
		}
	}
	slices.SortStableFunc(list, q.compare)
	return list
}

// neighbours returns the variables that v meets, valid until the next call, and prunes v's lists.
func (q *quotient) neighbours(v int32) []int32 {
	q.stamp++
	q.seen[v], q.reach = q.stamp, q.reach[:0]
	isOld := func(u int32) bool {
		if q.weight[u] == 0 || q.seen[u] == q.stamp {
			return true
		}
		q.seen[u], q.reach = q.stamp, append(q.reach, u)
		return false
	}
	q.elements[v] = slices.DeleteFunc(q.elements[v], func(e int32) bool { return q.members[e] == nil })
	for _, e := range q.elements[v] {
		for _, u := range q.members[e] {
			isOld(u)
		}
	}
	kept := q.variables[v][:0]
	for _, u := range q.variables[v] {
		if !isOld(u) {
			kept = append(kept, u)
		}
	}
	q.variables[v] = kept
	return q.reach
}

func (q *quotient) recount(v int32) {
	q.degree[v], q.stale[v], q.hash[v] = 0, false, scramble(v)
	for _, u := range q.neighbours(v) {
		q.degree[v] += q.weight[u]
		q.hash[v] += scramble(u)
	}
}

func scramble(v int32) uint64 {
	high, low := bits.Mul64(uint64(v+1)*0x9e3779b97f4a7c15, uint64(v)^0xbf58476d1ce4e5b9)
	return high ^ low
}

// mergeAlike merges into v each neighbour that meets the very same variables.
func (q *quotient) mergeAlike(v int32) {
	for _, u := range q.neighbours(v) {
		if !q.stale[u] && q.hash[u] == q.hash[v] && q.degree[u]+q.weight[u] == q.degree[v]+q.weight[v] {
			q.next[q.last[v]], q.last[v] = u, q.last[u]
			q.weight[v], q.degree[v], q.weight[u] = q.weight[v]+q.weight[u], q.degree[v]-q.weight[u], 0
		}
	}
}

// eliminate turns v into an element, and returns its members.
func (q *quotient) eliminate(v int32) []int32 {
	members := slices.Clone(q.neighbours(v))
	for _, e := range q.elements[v] {
		q.members[e] = nil
	}
	for _, u := range members {
		q.elements[u], q.stale[u] = append(q.elements[u], v), true
		q.degree[u] = max(q.degree[u]-q.weight[v], q.degree[v]-q.weight[u])
	}
	q.members[v], q.weight[v] = members, 0
	return members
}
