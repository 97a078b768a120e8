# R's Laplace approximations. Usage: Rscript peer_r.R JOB FILE; prints one line of JSON.

report <- function(package, seconds, method) {
  versions <- c(paste("R", getRversion()), paste(package, packageVersion(package)))
  cat(jsonlite::toJSON(list(versions = versions, seconds = seconds, method = method), auto_unbox = TRUE), "\n")
}

read_libsvm <- function(path) {
  rows <- lapply(strsplit(trimws(readLines(path)), "[ :]+"), as.numeric)
  pairs <- lapply(rows, function(row) matrix(row[-1], nrow = 2))
  cells <- do.call(cbind, pairs)
  x <- matrix(0, length(rows), max(cells[1, ]))
  x[cbind(rep(seq_along(rows), vapply(pairs, ncol, 0L)), cells[1, ])] <- cells[2, ]
  list(x = x, y = as.numeric(vapply(rows, `[`, 0, 1) > 0))
}

# Logistic regression with the prior N(0, I): the mode and its covariance.
logistic <- function(path) {
  loadNamespace("mgcv")
  data <- read_libsvm(path)
  prior <- list(x = list(diag(ncol(data$x)), sp = 1))
  time <- system.time(vcov(mgcv::bam(y ~ x - 1, binomial, data, paraPen = prior)))
  report("mgcv", time[["elapsed"]], "bam, Laplace's approximation")
}

# A logistic additive model, on discretised inputs.
smooths <- function(path, formula) {
  suppressMessages(library(mgcv))
  data <- read.csv(path)
  threads <- unique(c(1, as.integer(Sys.getenv("OMP_NUM_THREADS", "1"))))
  times <- sapply(threads, function(n) system.time(bam(as.formula(formula), binomial, data, discrete = TRUE, nthreads = n))[["elapsed"]])
  report("mgcv", min(times), "discrete bam")
}

# Logistic regression with group effects. nAGQ = 0 leaves the fixed effects out of
# Laplace's approximation, which is rougher and much faster.
groups <- function(path, formula, settings) {
  loadNamespace("lme4")
  data <- read.csv(path, stringsAsFactors = TRUE)
  model <- as.formula(formula)
  tuned <- lme4::glmerControl(optimizer = "nloptwrap", calc.derivs = FALSE)
  control <- if (settings == "default") lme4::glmerControl() else tuned
  time <- system.time(lme4::glmer(model, data, binomial, control, nAGQ = if (settings == "rough") 0 else 1))
  methods <- c(default = "default settings", tuned = "nloptwrap, no derivative check", rough = "the same with nAGQ=0")
  report("lme4", time[["elapsed"]], methods[[settings]])
}

# Negative binomial counts with excess zeros.
zeros <- function(path, formula, zero) {
  suppressWarnings(loadNamespace("glmmTMB"))
  data <- read.csv(path)
  time <- system.time(glmmTMB::glmmTMB(as.formula(formula), data, glmmTMB::nbinom2, as.formula(zero)))
  report("glmmTMB", time[["elapsed"]], "Laplace's approximation")
}

# A job that fits censored times with the named function, and reports the better of two runs.
censored <- function(name) function(path, formula) {
  library(survival)
  data <- read.csv(path)
  times <- replicate(2, system.time(get(name)(as.formula(formula), data))[["elapsed"]])
  report("survival", min(times), "default settings")
}

# Logistic regression by Stan, timed to 1,000 effective draws: with groups g and a normal prior, or else a Student-t one.
stan <- function(path) {
  suppressMessages(library(rstanarm))
  data <- read.csv(path)
  inputs <- setdiff(names(data), c("y", "g"))
  data[inputs] <- lapply(data[inputs], function(x) (x - mean(x)) / if (length(unique(x)) > 2) sd(x) else 1)
  cores <- as.integer(Sys.getenv("OMP_NUM_THREADS", "1"))
  settings <- list(data = data, family = binomial, prior_intercept = normal(0, 10), chains = cores, cores = cores, warmup = 500, iter = 2000, refresh = 0, seed = 1)
  fit <- if ("g" %in% names(data)) {
    do.call(stan_glmer, c(list(reformulate(c(inputs, "(1 | g)"), "y"), prior = normal(0, 2.5), prior_covariance = decov(scale = 2.5)), settings))
  } else {
    do.call(stan_glm, c(list(reformulate(inputs, "y"), prior = student_t(2, 0, 0.2393)), settings))
  }
  effective <- summary(fit)[, "n_eff"]
  effective <- min(effective[!grepl("^b\\[|mean_PPD|log-posterior", names(effective))])
  times <- colMeans(rstan::get_elapsed_time(fit$stanfit))
  report("rstanarm", times[[1]] + times[[2]] * 1000 / effective, sprintf("%.0f effective draws", effective))
}

arguments <- commandArgs(trailingOnly = TRUE)
do.call(list(zeros = zeros, cox = censored("coxph"), weibull = censored("survreg"), logistic = logistic, groups = groups, smooths = smooths, stan = stan)[[arguments[1]]], as.list(arguments[-1]))
