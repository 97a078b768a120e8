package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
)

// An analysis is a textbook model with R's answer. Each estimate is a mean and its deviation.
type analysis struct {
	Data, Formula  string
	Flags          []string
	ModelIntervals bool `json:"model_intervals"`

	Coefficients    map[string][][2]float64 // the package's, and MCMC's if it was run
	Fitted          [][2]float64
	Hyperparameters map[string]float64

	Shift, Narrower, Wider float64 // the tolerances
}

// agreement counts the analyses of each kind that agree with R.
func agreement(t *trial) {
	var all map[string]analysis
	text, err := os.ReadFile(t.public("analyses/answers.json"))
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	names := slices.Sorted(maps.Keys(all))
	var misses []string
	for _, name := range names {
		if miss := t.compare(all[name]); miss != "" {
			misses = append(misses, fmt.Sprintf("`%s`: %s", name, miss))
		}
	}
	agreed := len(names) - len(misses)
	t.add(row{
		"textbook analyses", fmt.Sprint(agreed, " agree"), "R", fmt.Sprint(len(names), " fitted"),
		fmt.Sprintf("%.0f%%", 100*float64(agreed)/float64(len(names))), strings.Join(misses, "; "),
	}, nil, err)
}

// compare returns how an analysis departs from R's, or nothing if it does not.
func (t *trial) compare(a analysis) (miss string) {
	data, file := t.public("analyses/"+a.Data), filepath.Join(t.folder, "analysis.vgauss")
	args := []string{"fit", data, "--formula", a.Formula, "-o", file}
	for _, flag := range a.Flags {
		if strings.HasSuffix(flag, ".csv") {
			flag = t.public("analyses/" + flag)
		}
		args = append(args, flag)
	}
	if a.ModelIntervals {
		args = append(args, "--intervals", "model")
	}
	var s vgauss.Summary
	if m := t.vgauss(&s, args...); m.err != nil {
		return t.failure(m.err)
	}
	shift, narrowest, widest, found := 0.0, 1.0, 1.0, 0
	for _, c := range s.Coefficients {
		answers, isListed := a.Coefficients[strings.ReplaceAll(c.Name, " ", "")]
		if !isListed {
			continue
		}
		nearest, least, most := math.Inf(1), math.Inf(1), 0.0
		for _, answer := range answers {
			nearest, least, most = min(nearest, math.Abs(c.Mean-answer[0])/answer[1]), min(least, answer[1]), max(most, answer[1])
		}
		shift, narrowest, widest, found = max(shift, nearest), min(narrowest, c.SD/least), max(widest, c.SD/most), found+1
	}
	if a.Fitted != nil {
		distance, ratio, err := t.compareFitted(file, data, a.Fitted)
		if err != nil {
			return t.failure(err)
		}
		shift, narrowest, widest = max(shift, distance), min(narrowest, ratio), max(widest, ratio)
	}
	for _, h := range s.Hyperparameters {
		if value, isListed := a.Hyperparameters[strings.ReplaceAll(h.Name, " ", "")]; isListed && h.Lower != nil && *h.Lower <= value && value <= *h.Upper {
			found++
		}
	}
	switch {
	case shift > a.Shift:
		return fmt.Sprintf("a mean is %.2f deviations off", shift)
	case narrowest < cmp.Or(a.Narrower, 0.85) || widest > a.Wider:
		return fmt.Sprintf("the deviations are %.2f to %.2f of R's", narrowest, widest)
	case found < len(a.Coefficients)+len(a.Hyperparameters):
		return "a scale's interval misses R's value"
	}
	return ""
}

// compareFitted returns the root mean square distance of the fitted values in R's deviations, and the median ratio of the deviations.
func (t *trial) compareFitted(file, data string, want [][2]float64) (distance, ratio float64, err error) {
	model, err := vgauss.Load(file)
	if err != nil {
		return 0, 0, err
	}
	rows, err := read.File(t.ctx, data, read.Options{})
	if err != nil {
		return 0, 0, err
	}
	got, err := model.Predict(t.ctx, rows, 0)
	if err != nil {
		return 0, 0, err
	}
	ratios := make([]float64, len(want))
	for i, own := range want {
		distance, ratios[i] = math.Hypot(distance, (got.Rows[i].LatentMean-own[0])/own[1]), got.Rows[i].LatentSD/own[1]
	}
	slices.Sort(ratios)
	return distance / math.Sqrt(float64(len(want))), ratios[len(ratios)/2], nil
}
