package process

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/warp"
)

// candidate is one structure of the model, fitted to the rows on which structures are compared.
type candidate struct {
	optimum
	logPrior float64 // of the structure
	isSeries bool
	evidence float64 // of all rows, with the hyperparameters integrated out, in the units of the unwarped target
}

// logPosterior is that of the structure, up to a constant.
func (c candidate) logPosterior() float64 {
	if c.function == nil {
		return math.Inf(-1)
	}
	return c.evidence + c.logPrior
}

func bestFirst(list []candidate) []candidate {
	slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(b.logPosterior(), a.logPosterior()) })
	return list
}

// comparison fits candidates to one set of rows, under one set of warps.
type comparison struct {
	pilot
	on    *regression
	warps warp.Set
}

// comparedRows is the most rows on which kernels are compared as matrices.
func (s *search) comparedRows() int { return max(s.pilotRows(comparingPilot), fewestPilotRows) }

func (p pilot) comparison(warps warp.Set) comparison {
	n := p.data.Len()
	if !p.long {
		n = min(n, p.comparedRows())
	}
	return comparison{p, newRegression(warps.Apply(p.unwarped.Slice(0, n))), warps}
}

// fit returns the candidate at the mode nearest to start. It has no function if there is none.
func (c comparison) fit(start setting, like candidate) (candidate, error) {
	e := effort{stage: "comparing kernels", tolerance: max(0.1, 5e-4*float64(c.on.data.Len())), iterations: min(c.iterations(40), 40)}
	var err error
	like.optimum, err = c.better(c.on, optimum{}, start, e)
	if like.function == nil {
		return like, err
	}
	// Rows that the comparison has not seen count as further ones would: by the leave-one-out density, less a nat for
	// each hyperparameter that the rows determined. So a richer kernel is not rejected for want of rows that there are.
	const mostUnseen, determined = 4, 4 // times the rows seen; an information
	n := c.on.data.Len()
	unseen, heldOut := min(float64(c.rows()*c.data.Len())/float64(c.sample.Len()*n)-1, mostUnseen), like.function.(*exact).heldOutDensity()
	if c.long { // thousands of rows settle the matter, and their leave-one-out densities tell of filling gaps, not of forecasts
		unseen = 0
	}
	for k := range like.parameters {
		if like.mode.Information.At(k, k) > determined {
			heldOut--
		}
	}
	like.evidence = like.marginalEvidence() + unseen*heldOut + (1+unseen)*c.warps.Target.LogJacobian(c.unwarped.Slice(0, n))
	return like, err
}

// heldOutDensity returns the log density of each row of a regression given the others, added up.
func (e *exact) heldOutDensity() (sum float64) {
	noise := noiseVariance(e.site)
	for i, y := range e.data.Y {
		miss, variance := y-at(e.data.Offset, i, 0)-e.mean-e.cavityMean[i], noise+e.cavityVariance[i]
		sum -= (math.Log(2*math.Pi*variance) + miss*miss/variance) / 2
	}
	return sum
}

// compare returns the plausible structures, the most probable first, given the pilot's result for the kernel as
// it was named, or else for "se". It also returns the warps that they share.
func (p pilot) compare(plain optimum) ([]candidate, warp.Set, error) {
	chooses := p.Kernel == "" && !p.Optimize
	if !chooses && p.Warp == nil {
		return []candidate{{optimum: plain}}, p.warps, nil
	}
	// Evidence for a structure has its hyperparameters integrated out, which takes their priors.
	defer func(optimize bool) { p.Optimize = optimize }(p.Optimize)
	p.Optimize = false

	c := p.comparison(p.warps)
	first, err := c.fit(plain.setting, candidate{})
	if err != nil || first.function == nil {
		return []candidate{{optimum: plain}}, p.warps, err
	}
	list := []candidate{first}
	var steps []func([]candidate) ([]candidate, error)
	if chooses {
		steps = append(steps, c.withSeries, c.withSharedCurve)
	}
	if p.Warp != nil {
		steps = append(steps, c.withWarps)
	}
	if p.Warp != nil && p.Kernel == "" {
		steps = append(steps, c.withRougher)
	}
	if chooses && p.Warp != nil && p.isSpatial() {
		steps = append(steps, c.withLinearTrend)
	}
	for _, step := range steps {
		if list, err = step(list); err != nil {
			return nil, c.warps, err
		}
		list = bestFirst(list)
	}
	return list, c.warps, nil
}

// quoted returns the names of the inputs whose columns are wanted, as the grammar of kernels takes them.
func (p pilot) quoted(wanted func(column int) bool) []string {
	var names []string
	for j, c := range p.Units.Columns {
		if name := quote(c.Input); wanted(j) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func quote(name string) string {
	plain := func(r rune) bool {
		return r == '_' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	}
	if name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(r rune) bool { return !plain(r) }) {
		return name
	}
	return "`" + name + "`"
}

// withSharedCurve adds, if there are both numbers and categories, the kernel that has a second term in the numbers
// alone: a function that all levels share. One term can make the levels shift a common curve only through a huge
// amplitude, and then strays wherever a level has no rows.
func (c *comparison) withSharedCurve(list []candidate) ([]candidate, error) {
	const mostNumbers = 30
	numbers := c.quoted(func(j int) bool { return !c.Units.Columns[j].Indicator })
	if len(c.Units.Columns)-len(c.Units.Numbers()) < 3 || numbers == nil || len(numbers) > mostNumbers {
		return list, nil
	}
	k, err := kernel.Parse("se + se("+strings.Join(numbers, ", ")+")", c.domain)
	if err != nil {
		return list, nil //nolint:nilerr // a name that the grammar cannot quote
	}
	start := c.bare.withKernel(k)
	start.site = list[0].site
	shared, err := c.fit(start, candidate{})
	return append(list, shared), err
}

// withRougher adds the best kernel that is no series with each of its "se" terms as a Matérn, for as long as a rougher
// one is plausible.
func (c *comparison) withRougher(list []candidate) ([]candidate, error) {
	const hopeless = 10 // nats
	at := slices.IndexFunc(list, func(one candidate) bool { return !one.isSeries })
	if at < 0 || list[at].logPosterior() < list[0].logPosterior()-hopeless {
		return list, nil
	}
	smoother, from := list[at], "se"
	families := smoothestFirst[1:]
	if !c.isSpatial() {
		families = families[:len(families)-1]
	}
	for _, family := range families {
		if smoother.kernel.Root.Family == family {
			from = family
			continue
		}
		start := smoother.shift(kernel.Lengthscale, 1.4) // about the same function
		start.kernel = start.kernel.Renamed(from, family, c.domain)
		rougher, err := c.fit(start, smoother)
		list = append(list, rougher)
		if err != nil || rougher.logPosterior() < smoother.logPosterior() {
			return list, err
		}
		smoother, from = rougher, family
	}
	return list, nil
}

// alternative is a structure to be fitted to all rows, with its share of the mixture.
type alternative struct {
	start  setting
	weight float64
}

// alternatives returns the candidates to average over. Their evidence says how to weigh them only if it is that of
// the fit's own rows and likelihood.
func (p pilot) alternatives(list []candidate) []alternative {
	const negligible, most = 0.15, 3 // the first is a share of the best one's weight
	kept := []alternative{{list[0].setting, 1}}
	if p.Optimize || !p.gaussian() || p.size > 0 || list[0].function.(*exact).data.Len() < p.data.Len() {
		return kept
	}
	for _, c := range list[1:min(len(list), most)] {
		if weight := math.Exp(c.logPosterior() - list[0].logPosterior()); weight > negligible {
			kept = append(kept, alternative{c.setting, weight})
		}
	}
	return kept
}
