package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss"
)

// misfits returns a finding for each of the clearest misfits of each kind, which names the inputs of the others.
func (p *Page) misfits() (list []finding) {
	const mostOfAKind = 3
	all := p.Assessment.Misfits
	if len(all) == 0 {
		return []finding{found(good, "The residuals show no pattern.", "Their mean, spread and correlation were tested along %s.", many(p.Assessment.Inputs, "input"))}
	}
	for len(all) > 0 {
		end := 1
		for end < len(all) && all[end].Kind == all[0].Kind {
			end++
		}
		// A spread is mended by a formula in an input, so such a finding leads.
		if k := slices.IndexFunc(all[:end], func(m vgauss.Misfit) bool { return m.Formula != "" }); all[0].Kind == "spread" && k > 0 {
			all = slices.Concat(all[k:k+1], all[:k], all[k+1:])
		}
		// One cause often shows in the spread or the correlation along several inputs.
		shown := 1
		if all[0].Kind == "mean" {
			shown = min(end, mostOfAKind)
		}
		for _, m := range all[:shown] {
			list = append(list, p.misfit(m))
		}
		if others := each(all[shown:end], along); len(others) > 0 {
			list[len(list)-1].Text += " The same shows along " + listSome(others) + "."
		}
		all = all[end:]
	}
	return list
}

// along names the order of the rows in which a misfit shows.
func along(m vgauss.Misfit) string {
	switch {
	case m.Input != "":
		return shortened(m.Input)
	case m.Kind == "serial":
		return "the order of the rows"
	}
	return "the predictions"
}

func listSome(names []string) string {
	const most = 8
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + many(len(names)-most, "other")
	}
	return strings.Join(names, ", ")
}

func (p *Page) misfit(m vgauss.Misfit) (f finding) {
	where := "from " + m.From + " to " + m.To
	if m.From == m.To {
		where = "at " + shortened(m.From)
	}
	switch m.Kind {
	case "mean":
		f = found(caution, "It misses a pattern along "+along(m)+".", "The worst is %s, where %s.", where, p.gap(m))
	case "spread":
		f = found(caution, "The noise changes along "+along(m)+".", "Its spread is %s times as wide%s as where it is least, so intervals are too narrow "+
			"for some rows and too wide for others.", fixed(m.Observed, 1), when(m.Input != "", " "+where))
	case "serial":
		f = found(caution, "Residuals are correlated along "+along(m)+".", "Each has a correlation of %s with the next, so the rows hold less "+
			"information than the fit assumes, and its intervals for effects are too narrow.%s", fixed(m.Observed, 2),
			when(m.Input == "", " If the rows are a series, add ar1(time); if they come in clusters, add (1 | cluster)."))
	default:
		f = found(caution, "It gets the number of zeros wrong.", "There are %s, and it expects %s.%s", grouped(int(math.Round(m.Observed))),
			grouped(int(math.Round(m.Expected))), when(m.Formula != "", " Model the zeros by themselves, and the other counts apart."))
	}
	if m.Formula != "" {
		f.Remedy = "--formula '" + strings.ReplaceAll(m.Formula, "'", `'\''`) + "' "
	}
	f.Remedy = strings.TrimSpace(f.Remedy + m.Flags)
	return f
}

// gap sets the targets of the worst rows beside their predictions.
func (p *Page) gap(m vgauss.Misfit) string {
	size := 3 * math.Abs(m.Observed-m.Expected)
	switch class := cmp.Or(m.Class, p.Summary.Positive); {
	case class != "":
		return fmt.Sprintf("%s of the rows are %s and it expects %s", share(m.Observed), shortened(class), share(m.Expected))
	case p.manyClasses():
		return fmt.Sprintf("the average class, counted from 1, is %.2f and it expects %.2f", m.Observed, m.Expected)
	default:
		return fmt.Sprintf("%s averages %s and it expects %s", shortened(p.Summary.Target), figures(rounded(m.Observed, size)), figures(rounded(m.Expected, size)))
	}
}
