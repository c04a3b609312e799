# Simulates weights.csv and stores R's results in weights.json. Run it from this folder.
library(jsonlite)
library(sandwich)
library(fixest)
set.seed(1101)
n <- 180
d <- data.frame(firm = rep(1:20, 9), year = rep(1:9, each = 20), g = sample(c("a", "b", "c"), n, TRUE))
d <- d[sample(n, n, TRUE), ]
d$x <- round(rnorm(20)[d$firm] + rnorm(9)[d$year] + rnorm(n), 2)
d$z <- round(rnorm(n), 2)
d$era <- (d$year - 1) %/% 3
d$y <- round(0.5 * d$x + rnorm(20)[d$firm] + rnorm(9)[d$year] + rnorm(n), 2)
d$event <- rbinom(n, 1, plogis(0.5 * d$x))
d$w <- round(rexp(n, 1 / 900) + 50, 1)
d$s <- rbinom(n, 30, plogis(0.3 * d$x + 0.4 * (d$g == "b") + rnorm(n, 0, 0.6)))
d$f <- 30 - d$s
write.csv(d, "weights.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(epsilon = 1e-14, maxit = 100)
twice <- function(m) update(m, start = coef(m))
table <- function(t) unname(t(t[, 1:4]))
out <- list()

out$two_way <- lapply(list(
  list(formula = "y ~ x + g", cluster = c("firm", "year")),
  list(formula = "y ~ x * z", cluster = c("year", "firm"), weights = "w"),
  # With three eras the covariance has a negative eigenvalue, which fixest sets to zero.
  list(formula = "y ~ x * z + g", cluster = c("firm", "era"))
), function(case) {
  weights <- if (!is.null(case$weights)) d$w
  m <- suppressWarnings(feols(as.formula(case$formula), d, weights = weights, cluster = case$cluster))
  raw <- suppressWarnings(vcov(m, cluster = case$cluster, vcov_fix = FALSE))
  c(case, list(table = table(coeftable(m)), mended = min(eigen(raw)$values) < 0))
})

d$unit <- d$w / mean(d$w)
m <- twice(glm(event ~ x + g, quasibinomial, d, weights = unit, control = tight))
V <- vcovHC(m, "HC1")
out$sampling_logistic <- list(
  table = table(lmtest::coeftest(m, V, df = Inf)), deviance = deviance(m),
  wald = drop(coef(m)[-1] %*% solve(V[-1, -1], coef(m)[-1]))
)
m <- lm(y ~ x + g, d, weights = unit)
out$sampling_linear <- list(table = table(lmtest::coeftest(m, vcovHC(m, "HC1"))), sigma = sigma(m))

quasi <- function(formula) {
  m <- glm(formula, quasibinomial, d, control = tight)
  glm(formula, quasibinomial, d, control = tight, start = coef(m))
}
steps <- lapply(c(cbind(s, f) ~ z, cbind(s, f) ~ z + g, cbind(s, f) ~ z + g + x), quasi)
m <- steps[[3]]
tests <- car::Anova(m, test.statistic = "F")
changes <- anova(steps[[1]], steps[[2]], m, test = "F")
out$quasi <- list(
  table = table(coef(summary(m))), dispersion = summary(m)$dispersion,
  f = tests[1:3, 3], p = tests[1:3, 4], change_f = changes$F[-1], change_p = changes[-1, 6],
  student = unname(head(rstudent(m))), cooks = unname(head(cooks.distance(m))),
  aic = AIC(glm(formula(m), binomial, d))
)
write_json(out, "weights.json", digits = 11, auto_unbox = TRUE)
