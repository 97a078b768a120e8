package vgauss_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/modelfile"
)

var keep = flag.Bool("keep", false, "add a model file to testdata for each kind that the current format version lacks")

// storedKinds has one model for each way in which a posterior is stored.
var storedKinds = map[string]vgauss.Options{
	"linear":   of("real", vgauss.Options{Likelihood: "student_t"}),
	"chevron":  of("class", vgauss.Options{Covariance: "chevron(k=2)", Prior: "ard"}),
	"woodbury": {Formula: "count ~ poly(a, 9) * kind * poly(b, 4)", Likelihood: "poisson", Prior: "normal(scale=0.2)"},
	"groups":   {Formula: "grade ~ a + log(c) + (1 | kind)", Likelihood: "ordinal"},
	"smooths":  {Formula: `real ~ s(a, k = 5, by = c) + te(b, c, k = c(3, 4), bs = c("cr", "cc")) + ns(c, 2)`, Hyperparameters: "optimize"},
	"series": {
		Formula: "real ~ ar1(a, by = kind) + rw2(b, k = 5) + gp(c, k = 6) + mrf(kind)", Neighbours: [][2]string{{"k0", "k1"}}, Hyperparameters: "optimize",
	},
	"sparse":       {Formula: "real ~ b + (a | count) + (1 | kind:grade)", Hyperparameters: "optimize"},
	"corrected":    {Formula: "grade ~ a + (1 | kind)", Likelihood: "ordinal", Correct: "always"},
	"skewed":       {Formula: "class ~ a * kind * I(c > 0.5)", Prior: "normal(scale=10)", Intervals: "model"},
	"gp_corrected": of("class", vgauss.Options{Model: "gp", Inducing: 6, Correct: "always"}),
	"softmax":      of("species", vgauss.Options{}),
	"gp":           of("real", vgauss.Options{Model: "gp"}),
	"gp_latent":    of("class", vgauss.Options{Model: "gp", Kernel: "matern32(a, b) + linear"}),
	"gp_series":    of("real", vgauss.Options{Model: "gp", Kernel: "linear(b) + matern12(a) * seasonal(a, period=2, harmonics=2)", Hyperparameters: "optimize"}),
	"gp_sparse":    of("count", vgauss.Options{Model: "gp", Likelihood: "poisson", Inducing: 6}),
	"gp_nearest":   of("real", vgauss.Options{Model: "gp", Nearest: 7}),
	"gp_knots":     of("count", vgauss.Options{Model: "gp", Likelihood: "poisson", Nearest: 7, Kernel: "matern32(a, b)", Hyperparameters: "optimize"}),
	"vdmgp":        of("real", vgauss.Options{Model: "vdmgp", Inducing: 6}),
	"gp_warped":    of("positive", vgauss.Options{Model: "gp", Inducing: 6}),
	"gp_noise":     {Formula: "I(real * c^2) ~ a + c", Model: "gp", Inducing: 6, Transform: "none"},
	"zeros":        {Formula: "count ~ a; zero ~ b", Likelihood: "zero_inflated_poisson", Correct: "never"},
	"cox":          {Formula: "Surv(positive) ~ a + b"},
	"strata":       {Formula: "Surv(positive) ~ a + strata(kind, class)"},
	"scale":        {Formula: "real ~ a; scale ~ kind + b", Correct: "never"},
	"robust":       of("real", vgauss.Options{Intervals: "robust"}),
	"spgp-dr":      of("real", vgauss.Options{Model: "spgp-dr", Inducing: 6}),
}

// promise is what a stored model said when it was written.
type promise struct {
	Summary     *vgauss.Summary
	Predictions []float64
}

func promiseOf(t *testing.T, m *vgauss.Model) promise {
	return promise{summarize(m), predicted(t, m, simulate(62, 3))}
}

// The files of a released format version are never rewritten.
func TestStoredModelsOpenWhole(t *testing.T) {
	for kind, options := range storedKinds {
		path := fmt.Sprintf("testdata/v%d/%s.vgauss", modelfile.FormatVersion, kind)
		if _, err := os.Stat(path); err != nil && *keep {
			file := fileOf(must(vgauss.Fit(t.Context(), simulate(61, 60), options)))
			said := must(json.MarshalIndent(promiseOf(t, must(vgauss.Decode(file))), "", " "))
			must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file, 0o644), os.WriteFile(path+".json", said, 0o644)))
		}
		if must(filepath.Glob("testdata/v*/"+kind+".vgauss")) == nil {
			t.Errorf("there is no %s: run this test with -keep", path)
		}
	}
	for _, path := range must(filepath.Glob("testdata/v*/*.vgauss")) {
		want := promise{Summary: &vgauss.Summary{Intervals: "model"}} // which files of format 1 do not say
		must(0, json.Unmarshal(must(os.ReadFile(path+".json")), &want))
		if diff := cmp.Diff(want, promiseOf(t, must(vgauss.Load(path))), cmpopts.EquateApprox(1e-6, 1e-9), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

// edited returns a model file with its model.json changed, and a checksum that hides it.
func edited(file []byte, edit func(manifest string) string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		content := must(io.ReadAll(must(member.Open())))
		if member.Name == "model.json" {
			content = []byte(edit(string(content)))
		}
		must(must(w.CreateHeader(&zip.FileHeader{Name: member.Name})).Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

// FuzzDecode replaces one value in a stored model. The file must be refused, or be safe to use.
func FuzzDecode(f *testing.F) {
	var files [][]byte
	for i, path := range must(filepath.Glob("testdata/v*/*.vgauss")) {
		files = append(files, must(os.ReadFile(path)))
		for k, value := range []string{"null", "-1", "0", "3", "[]", `""`, "1e300", "true", `"softmax"`} {
			f.Add(uint(i), uint(37*k+i), value)
		}
	}
	values := regexp.MustCompile(`(?m)("[^"\n]*"|[-\w.+]+),?$`)
	rows := simulate(62, 3)
	f.Fuzz(func(t *testing.T, kind, place uint, value string) {
		m, err := vgauss.Decode(edited(files[kind%uint(len(files))], func(manifest string) string {
			places := values.FindAllStringSubmatchIndex(manifest, -1)
			at := places[place%uint(len(places))]
			return manifest[:at[2]] + value + manifest[at[3]:]
		}))
		if err != nil {
			if !errors.As(err, new(*vgauss.FileError)) || strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Errorf("%q is not a one-line file error", err)
			}
			return
		}
		summarize(m)
		_, _ = m.Predict(t.Context(), rows, 0.9)
		_, _ = m.Score(t.Context(), rows, 0.9)
		_, _, _ = m.Sample(t.Context(), rows, vgauss.Sampling{Draws: 2})
	})
}
