# Records R's design matrices: Rscript model_matrix.R > model_matrix.json
library(jsonlite)
set.seed(1)
n <- 12
data <- data.frame(
  y = round(runif(n, 1, 9), 1), x = round(runif(n, 1, 9), 1), z = round(rnorm(n), 1), k = rep(c(2, 10, 1), 4),
  a = rep(c("low", "High", "mid"), each = 4), b = rep(c("u", "v"), 6))
data$a <- factor(data$a, c("High", "low", "mid"))
formulas <- c(
  "y ~ .", "y ~ . - k - 1", "y ~ 0 + a + b", "y ~ a * b", "y ~ a:b", "y ~ x * a", "y ~ x:a", "y ~ a / x",
  "y ~ b + a %in% b", "y ~ (x + a + b)^2", "y ~ a * b * x - a:b:x", "y ~ b:a + z + a", "y ~ 0 + x:a + b",
  "y ~ x:z + x:a", "y ~ (a + b) / x", "y ~ (z + x) * (b + a)", "y ~ -1 + x + a:b",
  "log(y) ~ log(x + 1) + sqrt(x) + I(-z^2/3 + 2*x) + offset(k)", "y ~ poly(x, 3) * b",
  "y ~ poly(z, degree = 2, raw = TRUE) + scale(x)", "y ~ factor(k) * z + I(x > 4)", "y ~ x * b + I(x^2) * b")
cases <- lapply(formulas, function(f) {
  m <- model.matrix(as.formula(f), data)
  list(formula = unbox(f), names = colnames(m), values = as.vector(t(m)))
})
cat(toJSON(list(data = as.list(data), cases = cases), digits = 10), "\n")
