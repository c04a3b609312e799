# Stores R's power analyses in power.json, and the share of simulated studies that reject.
# Run it from this folder.
library(jsonlite)
library(pwr)
set.seed(1401)

power_of <- function(f2, predictors, tested, n, alpha) {
  rest <- n - predictors - 1
  pf(qf(alpha, tested, rest, lower.tail = FALSE), tested, rest, f2 * n, lower.tail = FALSE)
}
cases <- data.frame(
  f_squared = c(0.35, 0.02, 0.08, 0.0004, 3, 0.11),
  predictors = c(6, 1, 9, 12, 2, 40),
  tested = c(6, 1, 3, 1, 2, 25),
  alpha = c(0.05, 0.05, 0.01, 5e-8, 0.1, 0.005),
  n = c(30, 250, 120, 90000, 5, 300),
  target = c(0.95, 0.8, 0.9, 0.8, 0.6, 0.99)
)
rows <- lapply(split(cases, seq_len(nrow(cases))), function(x) with(x, {
  sizes <- seq(predictors + 2, 200000)
  powers <- power_of(f_squared, predictors, tested, sizes, alpha)
  first <- which(powers >= target)[1]
  gap <- function(f2) power_of(f2, predictors, tested, n, alpha) - target
  c(as.list(x), list(
    power = power_of(f_squared, predictors, tested, n, alpha),
    needed = sizes[first], achieved = powers[first],
    smallest = uniroot(gap, c(0, 20), tol = 1e-14)$root,
    # pwr's noncentrality is f2 * (u + v + 1), which is f2 * n only for a whole model.
    pwr = if (tested == predictors) pwr.f2.test(tested, n - predictors - 1, f_squared, alpha)$power
  ))
}))

# One slope among three, in a fixed design whose R2 is .30, of which that slope adds .06.
n <- 60
x <- qr.Q(qr(cbind(1, matrix(rnorm(3 * n), n))))[, -1] * sqrt(n)
signal <- x %*% sqrt(c(0.06, 0.1, 0.14))
draws <- 40000
fits <- summary(lm(matrix(rnorm(n * draws, signal, sqrt(0.7)), n) ~ x))
rejected <- mean(sapply(fits, function(fit) coef(fit)[2, 4] < 0.05))

out <- list(cases = unname(rows), simulated = list(draws = draws, rejected = rejected))
write_json(out, "power.json", digits = 13, auto_unbox = TRUE, null = "null")
