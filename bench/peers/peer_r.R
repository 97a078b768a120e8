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

arguments <- commandArgs(trailingOnly = TRUE)
do.call(list(logistic = logistic, groups = groups)[[arguments[1]]], as.list(arguments[-1]))
