# Records lme4's fits to simulated groups: Rscript lme4.R > lme4.json
suppressMessages({library(lme4); library(jsonlite)})
set.seed(1)
n <- 1500
school <- sample(30, n, TRUE); class <- sample(4, n, TRUE); item <- sample(25, n, TRUE)
x <- round(rnorm(n, 1), 1); z <- rbinom(n, 1, 0.4)
fixed <- -0.3 + 0.5 * x - 0.4 * z + rnorm(30, 0, 0.8)[school]
data <- data.frame(school, class, item, x, z,
  slopes = round(fixed + rnorm(30, 0, 0.5)[school] * x + rnorm(n), 1),
  nested = round(fixed + rnorm(120, 0, 0.6)[4 * (school - 1) + class] + rnorm(n), 1),
  passed = rbinom(n, 1, plogis(fixed + rnorm(25, 0, 0.7)[item])),
  count = rpois(n, exp(fixed)))
record <- function(formula, likelihood, family) {
  f <- as.formula(formula)
  fit <- if (is.null(family)) lmer(f, data) else glmer(f, data, family)
  scales <- as.data.frame(VarCorr(fit))
  list(formula = unbox(formula), likelihood = unbox(likelihood),
       mean = unname(fixef(fit)), se = unname(sqrt(diag(as.matrix(vcov(fit))))),
       scales = sort(scales$sdcor[scales$grp != "Residual"]))
}
cases <- list(
  record("slopes ~ x + z + (1 + x || school)", "gaussian", NULL),
  record("nested ~ x + z + (1 | school/class)", "gaussian", NULL),
  record("passed ~ x + z + (1 | school) + (1 | item)", "logistic", binomial),
  record("count ~ x + z + (1 | school)", "poisson", poisson))
cat(toJSON(list(data = as.list(data), cases = cases), digits = 6), "\n")
