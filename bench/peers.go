package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An environment is a set of packages from conda-forge, and then from PyPI.
type environment struct {
	name       string
	conda, pip []string
}

var (
	baseEnvironment     = environment{"peers-base", strings.Fields("python=3.12 numpy scipy pandas scikit-learn statsmodels jax jaxlib=*=cpu*"), nil}
	arrowEnvironment    = environment{"peers-arrow", strings.Fields("python=3.12 scipy pandas pyarrow scikit-learn zstandard openpyxl python-calamine"), nil}
	rEnvironment        = environment{"peers-r", strings.Fields("r-base r-mgcv r-lme4 r-glmmtmb r-survival r-jsonlite"), nil}
	torchEnvironment    = environment{"peers-torch", strings.Fields("python=3.12 pytorch=*=cpu_generic* libblas=*=*openblas gpytorch scipy"), nil}
	gpyEnvironment      = environment{"peers-gpy", strings.Fields("python=3.12 pip"), strings.Fields("GPy matplotlib")}
	boostEnvironment    = environment{"peers-gpboost", strings.Fields("python=3.12 pip"), strings.Fields("gpboost pandas")}
	celeriteEnvironment = environment{"peers-celerite", strings.Fields("python=3.12 pip"), strings.Fields("celerite2 scipy")}
	nutsEnvironment     = environment{"peers-nuts", strings.Fields("python=3.12 pip"), strings.Fields("numpyro pandas scipy")}
	stanEnvironment     = environment{"peers-stan", strings.Fields("r-base r-rstanarm r-jsonlite"), nil}
	gpjaxEnvironment    = environment{"peers-gpjax", strings.Fields("python=3.12 pip"), strings.Fields("gpjax")}

	// GPflow needs NumPy 1, with which the latest TensorFlow crashes.
	gpflowEnvironment = environment{"peers-gpflow", strings.Fields("python=3.12 pip setuptools<80"), strings.Fields("gpflow tensorflow==2.19.* tf-keras==2.19.*")}
)

// A peer is a script in the peers folder that prints a measurement.
type peer struct {
	name        string
	environment environment
	script      string
	slower      bool // than another peer on the same job, so -quick skips it
}

var (
	openBLAS = peer{name: "OpenBLAS", environment: baseEnvironment, script: "peer_blas.py"}
	pandas   = peer{name: "pandas", environment: arrowEnvironment, script: "peer_pandas.py"}
	sklearn  = peer{name: "scikit-learn", environment: baseEnvironment, script: "peer_sklearn.py"}
	numpy    = peer{name: "direct NumPy", environment: baseEnvironment, script: "peer_numpy.py"}
	jaxVDMGP = peer{name: "direct JAX", environment: baseEnvironment, script: "peer_jax_vdmgp.py"}
	lbfgs    = peer{name: "L-BFGS in NumPy", environment: baseEnvironment, script: "peer_sensing.py"}
	gpytorch = peer{name: "GPyTorch", environment: torchEnvironment, script: "peer_gpytorch.py"}
	gpflow   = peer{name: "GPflow", environment: gpflowEnvironment, script: "peer_gpflow.py"}
	gpy      = peer{name: "GPy", environment: gpyEnvironment, script: "peer_gpy.py"}
	gpjax    = peer{name: "GPJax", environment: gpjaxEnvironment, script: "peer_gpjax.py"}
	gpboost  = peer{name: "GPBoost", environment: boostEnvironment, script: "peer_gpboost.py"}
	celerite = peer{name: "celerite2", environment: celeriteEnvironment, script: "peer_celerite.py"}
	numpyro  = peer{name: "NumPyro", environment: nutsEnvironment, script: "peer_chains.py"}
	rstanarm = peer{name: "rstanarm", environment: stanEnvironment, script: "peer_r.R"}
	mgcv     = peer{name: "mgcv", environment: rEnvironment, script: "peer_r.R"}
	glmmTMB  = peer{name: "glmmTMB", environment: rEnvironment, script: "peer_r.R"}
	coxph    = peer{name: "survival's coxph", environment: rEnvironment, script: "peer_r.R"}
	survreg  = peer{name: "survival's survreg", environment: rEnvironment, script: "peer_r.R"}
	glmer    = peer{name: "lme4's glmer", environment: rEnvironment, script: "peer_r.R"}

	featurePeers = peer{name: "scikit-learn and statsmodels", environment: baseEnvironment, script: "peer_features.py"}
	formats      = peer{name: "pandas", environment: arrowEnvironment, script: "peer_formats.py"}
)

var errSkipped = errors.New("skipped by -quick")

func slower(p peer) peer {
	p.slower = true
	return p
}

// ask runs one job of a peer.
func (t *trial) ask(p peer, args ...string) measurement {
	interpreter := "python"
	if filepath.Ext(p.script) == ".R" {
		interpreter = "Rscript"
	}
	var m measurement
	if t.quick && p.slower {
		m.err = errSkipped
	} else if interpreter, m.err = t.installed(p.environment, interpreter); m.err == nil {
		m = t.report(bestSettings(), interpreter, append([]string{filepath.Join("bench", "peers", p.script)}, args...)...)
	}
	m.name = p.name
	return m
}

// installed returns the path of a program in an environment, which it creates if it is missing.
func (t *trial) installed(e environment, program string) (string, error) {
	prefix := filepath.Join(t.cache, "envs", e.name)
	path := filepath.Join(prefix, "bin", program)
	if _, err := os.Stat(prefix); err == nil || t.fault != nil {
		return path, t.fault
	}
	log.Printf("installing %s", prefix)
	_, m := t.execute(nil, "micromamba", append([]string{"create", "-q", "-y", "-p", prefix, "-c", "conda-forge"}, e.conda...)...)
	if m.err == nil && e.pip != nil {
		_, m = t.execute(nil, filepath.Join(prefix, "bin", "pip"), append([]string{"install", "-q"}, e.pip...)...)
	}
	if m.err != nil {
		return "", errors.Join(fmt.Errorf("installing %s: %w", e.name, m.err), os.RemoveAll(prefix))
	}
	return path, nil
}

// bestSettings returns the variables under which peers are fastest: OpenBLAS picks its own kernel
// and uses every core, and glibc keeps freed matrices instead of faulting their pages in again.
func bestSettings() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OPENBLAS_") })
	threads := fmt.Sprint(runtime.GOMAXPROCS(0))
	return append(inherited, "OMP_NUM_THREADS="+threads, "OPENBLAS_NUM_THREADS="+threads,
		"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000")
}
