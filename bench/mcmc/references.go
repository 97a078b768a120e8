package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

// stored reads one of posteriordb's data sets, and the summary of its draws without the last line, the noise.
func stored(ctx context.Context, s settings, file, summaryFile string) (c comparison, err error) {
	if c.data, err = read.File(ctx, filepath.Join(s.data, "posteriordb", file), read.Options{}); err != nil {
		return c, err
	}
	summary, err := read.File(ctx, filepath.Join(s.data, "posteriordb", summaryFile), read.Options{})
	if err != nil {
		return c, err
	}
	summary = summary.Slice(0, summary.Len()-1)
	c.reference = reference{Mean: summary.Columns[1].Values(), SD: summary.Columns[2].Values()}
	c.options = vgauss.Options{Target: "y", NoStandardize: true}
	return c, nil
}

func sblrc(ctx context.Context, s settings) (comparison, error) {
	c, err := stored(ctx, s, "sblrc.csv", "sblrc_reference.csv")
	c.options.Prior, c.options.NoIntercept = "normal(scale=10)", true
	return c, err
}

// diamonds has centred inputs. Its intercept has a Student-t prior about 8, for which a normal one
// of scale 1 stands in: both are flat over a posterior whose deviation is 0.002.
func diamonds(ctx context.Context, s settings) (comparison, error) {
	const priorCentre = 8
	c, err := stored(ctx, s, "diamonds.csv.gz", "diamonds_reference.csv")
	if err != nil {
		return c, err
	}
	for j, column := range c.data.Columns {
		values, centre := column.Values(), float64(priorCentre)
		if column.Name != "y" {
			centre = stat.Mean(values, nil)
		}
		floats.AddConst(-centre, values)
		c.data.Columns[j] = table.Numbers(column.Name, values)
	}
	r, last := &c.reference, len(c.reference.Mean)-1
	r.Mean, r.SD = slices.Insert(r.Mean[:last], 0, r.Mean[last]-priorCentre), slices.Insert(r.SD[:last], 0, r.SD[last])
	c.options.Prior = "normal(scale=1)"
	return c, nil
}

// glm is a model of a file's last column, with one normal prior on the intercept and on the
// coefficients of the standardised inputs. As JSON it is what the peer reads.
type glm struct {
	file, exposure string

	Likelihood string      `json:"likelihood"`
	Shape      float64     `json:"shape"`
	Scale      float64     `json:"scale"`
	Inputs     [][]float64 `json:"inputs"`
	Exposure   []float64   `json:"exposure"`
	Y          []float64   `json:"y"`
}

// sample runs NUTS on the very numbers that vgauss is to get.
func (g glm) sample(ctx context.Context, s settings) (c comparison, err error) {
	if s.python == "" {
		return c, errNoPeer
	}
	if c.data, err = read.File(ctx, filepath.Join(s.data, g.file), read.Options{}); err != nil {
		return c, err
	}
	c.options = vgauss.Options{Exposure: g.exposure, Likelihood: g.Likelihood, Prior: fmt.Sprintf("normal(scale=%v)", g.Scale), NoStandardize: true}
	if g.Shape > 0 {
		c.options.Likelihood += fmt.Sprintf("(shape=%v)", g.Shape)
	}
	for j, column := range c.data.Columns {
		values := column.Values()
		switch {
		case j == len(c.data.Columns)-1:
			c.options.Target, g.Y = column.Name, values
		case column.Name == g.exposure:
			g.Exposure = values
		default:
			centre, spread := stat.MeanStdDev(values, nil)
			floats.AddConst(-centre, values)
			floats.Scale(1/spread, values)
			g.Inputs = append(g.Inputs, values)
		}
		c.data.Columns[j] = table.Numbers(column.Name, values)
	}
	c.reference, err = g.askPeer(ctx, s)
	return c, err
}

func (g glm) askPeer(ctx context.Context, s settings) (r reference, err error) {
	problem, err := json.Marshal(g)
	if err != nil {
		return r, err
	}
	peer := exec.CommandContext(ctx, s.python, s.peer, "sample", strconv.Itoa(s.draws))
	peer.Stdin, peer.Stderr = bytes.NewReader(problem), os.Stderr
	reply, err := peer.Output()
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(reply, &r); err != nil {
		return r, err
	}
	if r.RHat > 1.01 {
		return r, fmt.Errorf("the chains disagree (R̂ = %.3f); raise -draws", r.RHat)
	}
	return r, nil
}
