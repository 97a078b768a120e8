package process

import (
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/kernel"
)

// weighLevels returns whichever has more evidence, if there are both numbers and categories: plain,
// or plain plus a function of the numbers that all levels share. One se can make the levels shift a
// common curve only through a huge amplitude, and then strays wherever a level has no rows.
func (p pilot) weighLevels(plain optimum) (optimum, error) {
	const mostNumbers = 30
	var numbers []string
	levels := 0
	for _, c := range p.Units.Columns {
		if name := "`" + c.Input + "`"; c.Indicator {
			levels++
		} else if !slices.Contains(numbers, name) {
			numbers = append(numbers, name)
		}
	}
	if levels < 3 || numbers == nil || len(numbers) > mostNumbers {
		return plain, nil
	}
	if p.repeats && p.data.Len() > p.pilotRows(usualPilot) { // the scale's floor must come from all distinct rows
		return plain, nil
	}
	k, err := kernel.Parse("se + se("+strings.Join(numbers, ", ")+")", p.domain)
	if err != nil {
		return plain, nil //nolint:nilerr // a name that the grammar cannot quote
	}
	on := newRegression(p.data.Slice(0, min(p.data.Len(), p.pilotRows(usualPilot))))
	e := effort{stage: "a shared curve", tolerance: 0.1, iterations: min(p.iterations(40), 40)}
	rival, err := p.maximize(on, plain.setting, e)
	if err != nil {
		return plain, err
	}
	start := p.bare.withKernel(k)
	start.site = rival.site
	best, err := p.better(on, optimum{}, start, e)
	if best.marginalEvidence() <= rival.marginalEvidence() {
		return plain, err
	}
	return best, err
}
