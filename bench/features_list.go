package main

import (
	"cmp"
	"fmt"
	"strings"
)

func (s *sweep) likelihoods() {
	var fitted, predicted measurement // the Gaussian's, which comes first
	for _, c := range []struct{ likelihood, target, flag string }{
		{"gaussian", "y", ""}, {"student_t", "heavy", ""}, {"cauchy", "heavy", ""}, {"laplace", "heavy", ""},
		{"quantile(q=0.9)", "heavy", ""}, {"logistic", "binary", ""}, {"probit", "binary", ""},
		{"logistic", "successes", "--trials=trials"}, {"poisson", "count", ""}, {"negative_binomial", "spread", ""},
		{"gamma", "positive", ""}, {"ordinal", "grade", ""}, {"softmax", "class", ""}, {"cloglog", "binary", ""},
		{"beta_binomial", "successes", "--trials=trials"}, {"beta", "share", ""}, {"lognormal", "positive", ""}, {"tweedie", "amount", ""},
		{"hurdle_gamma", "amount", ""}, {"hurdle_poisson", "zeros", ""}, {"zero_inflated_negative_binomial", "zeros", ""},
		{"cox", "Surv(positive,seen)", ""}, {"weibull", "Surv(positive,seen)", ""}, {"loglogistic", "Surv(positive,seen)", ""},
	} {
		name := strings.TrimSpace(c.likelihood + " " + c.flag)
		flags := append(strings.Fields(c.flag), "--likelihood", c.likelihood, "-o", s.path(name))
		fit := s.against(s.peer("fit "+name, fitted), "fit "+name, s.linear(c.target, flags...))
		predict := s.against(s.peer("predict "+name, predicted), "predict "+name, s.predict(name))
		if !fitted.sibling {
			fitted, predicted = fit, predict
		}
	}
	s.against(fitted, "fit gaussian; scale ~ x1", s.linear("y ; scale ~ x1"))
	s.against(fitted, "fit zero_inflated_poisson; zero ~ x1", s.linear("zeros ; zero ~ x1", "--likelihood", "zero_inflated_poisson"))
}

func (s *sweep) priors(wide string) {
	fixed := sibling("normal(scale=1)", s.linear("binary", "--prior", "normal(scale=1)"))
	for _, prior := range []string{"flat", "normal", "laplace", "student_t", "cauchy", "ard"} {
		s.against(fixed, "logistic, prior "+prior, s.linear("binary", "--prior", prior))
	}
	for _, prior := range []string{"", "laplace", "ard"} {
		job := "two rows a coefficient†, prior " + cmp.Or(prior, "by default")
		s.against(s.peer("wide "+prior, measurement{}), job, s.bestFit(s.repeats, wide, "--target", "y", "--prior", prior))
	}
}

func (s *sweep) approximations() {
	plain := sibling("full, gkl", s.linear("binary"))
	for _, form := range []string{"diagonal", "banded(k=3)", "chevron(k=3)", "sparse(k=3)", "subspace(k=3)", "factor(k=3)"} {
		s.against(plain, "logistic, covariance "+form, s.linear("binary", "--covariance", form))
	}
	for _, method := range []string{"laplace", "vb", "ep"} {
		s.against(plain, "logistic, method "+method, s.linear("binary", "--method", method))
	}
}

func (s *sweep) groupEffects() {
	plain := sibling("no factor", s.linear("grouped"))
	for _, terms := range []string{"level", "(1 | g)", "(1 + x1 || g)", "(1 + x1 | g)", "(1 | g) + (1 | h)"} {
		s.against(plain, "gaussian + "+terms, s.linear("grouped + "+terms))
	}
	s.against(sibling("no factor", s.linear("binary")), "logistic + (1 | h), which has no effect", s.linear("binary + (1 | h)"))
	s.against(sibling("no factor", s.linear("class")), "softmax + (1 | trials), of 20 groups", s.linear("class + (1 | trials)"))
}

func (s *sweep) kernels() {
	few := s.firstRows(s.file, min(s.rows, 1000))
	fit := func(target string, flags ...string) measurement {
		return s.fit(append([]string{few, "--formula", target + " ~ x1 + x2 + x3 + x4"}, flags...)...)
	}
	se := sibling("gp se", fit("curved", "--model", "gp", "--kernel", "se", "-o", s.path("gp")))
	s.against(s.peer("gp", se), "gp† se", se)
	for _, kernel := range []string{"matern12", "matern32", "matern52", "rq", "periodic", "linear", "se + linear"} {
		s.against(se, "gp† "+kernel, fit("curved", "--model", "gp", "--kernel", kernel))
	}
	s.against(se, "gp† with 50 inducing inputs", fit("curved", "--model", "gp", "--inducing", "50"))
	s.against(se, "gp† logistic", fit("binary", "--model", "gp"))
	for _, model := range []string{"vdmgp", "spgp-dr"} {
		s.against(se, model+"†", fit("curved", "--model", model, "-o", s.path(model)))
	}
}

func (s *sweep) commands() {
	model, output := s.path("gaussian"), s.path("output")
	predict := sibling("predict gaussian", s.predict("gaussian"))
	for _, c := range []struct {
		job  string
		args []string
	}{
		{"predict gp†", []string{"predict", s.path("gp"), s.file, "-o", output}},
		{"predict vdmgp†", []string{"predict", s.path("vdmgp"), s.file, "-o", output}},
		{"project†", []string{"project", s.path("vdmgp"), s.file, "-o", output}},
		{"summary", []string{"summary", model}},
		{"score gaussian", []string{"score", model, s.file}},
		{"score logistic", []string{"score", s.path("logistic"), s.file}},
		{"compare", []string{"compare", s.path("student_t"), s.path("laplace"), "--data", s.file}},
		{"suggest", []string{"suggest", model, s.file}},
		{"update", []string{"update", model, s.file, "-o", output}},
		{"sample a draw a row", []string{"sample", model, "-n", fmt.Sprint(s.rows), "-o", output}},
		{"report", []string{"report", model, s.file, "-o", output}},
	} {
		s.against(predict, c.job, s.whole(c.args...))
	}
}

// formats times the reading of copies of the ten inputs and y, which the peer wrote.
func (s *sweep) formats() {
	peers := s.ask(formats, "formats", s.file, s.folder)
	for _, name := range []string{"csv", "csv.gz", "csv.zst", "tsv", "libsvm", "parquet", "xlsx"} {
		theirs := peers.Jobs[name]
		theirs.name, theirs.err = theirs.Method, peers.err
		target := "y"
		if name == "libsvm" {
			target = ""
		}
		s.against(theirs, "read "+name, best(s.repeats, func() measurement {
			return s.fit(s.path("copy."+name), "--target", target).reading()
		}))
	}
}
