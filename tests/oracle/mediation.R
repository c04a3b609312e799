# Simulates mediation.csv and stores lavaan's results in mediation.json. Run it from this folder.
library(jsonlite)
library(lavaan)
set.seed(1701)
n <- 160
d <- data.frame(
  x = round(rnorm(n, 5, 2), 2), w = round(rnorm(n, 3, 1), 2), age = sample(20:60, n, TRUE),
  arm = sample(c("control", "drug", "talk"), n, TRUE), treated = rbinom(n, 1, 0.5)
)
d$m1 <- round(2 + 0.3 * d$x + 0.2 * (d$x - 5) * (d$w - 3) + 0.02 * d$age + 0.8 * (d$arm == "drug") +
  0.6 * d$treated + rnorm(n), 2)
d$m2 <- round(1 - 0.25 * d$x + 0.5 * d$m1 + rexp(n), 2)
d$y <- round(0.2 * d$x + 0.5 * d$m1 + 0.2 * (d$m1 - 4) * (d$w - 3) - 0.6 * d$m2 + rnorm(n, 0, 1.5), 2)
d$weight <- round(runif(n, 0.5, 3), 2)
d$age[c(7, 90)] <- NA
write.csv(d, "mediation.csv", row.names = FALSE, quote = FALSE, na = "")
d <- transform(d, xw = x * w, m1w = m1 * w, drug = +(arm == "drug"), talk = +(arm == "talk"))

defined <- function(model, ...) {
  fit <- sem(model, d, ...)
  table <- parameterEstimates(fit, standardized = TRUE, boot.ci.type = "perc")
  table <- table[table$op == ":=", ]
  list(estimate = table$est, beta = table$std.all, low = table$ci.lower, high = table$ci.upper)
}
case <- function(formulas, x, model, betas = TRUE, options = NULL, ...) {
  found <- defined(model, ...)
  list(
    formulas = formulas, x = x, options = options, estimate = found$estimate,
    beta = if (betas) found$beta
  )
}
sums <- "i := a * b; s := a * b; direct := c; total := a * b + c"
serial <- "m1 ~ a1 * x; m2 ~ a2 * x + d * m1; y ~ c * x + b1 * m1 + b2 * m2
  r1 := a1 * b1; r2 := a2 * b2; r3 := a1 * d * b2; s := r1 + r2 + r3; direct := c; total := s + c"
out <- list()

# Each case lists its effects in the order of the rows of effects().
out$plain <- list(
  simple = case(c("m1 ~ x + age", "y ~ x + m1 + age"), "x", paste(
    "m1 ~ a * x + age; y ~ c * x + b * m1 + age;", sums
  )),
  covariates_differ = case(c("m1 ~ x + age", "y ~ x + m1 + w"), "x", paste(
    "m1 ~ a * x + age; y ~ c * x + b * m1 + w;", sums
  ), betas = FALSE),
  parallel = case(c("m1 ~ x", "m2 ~ x", "y ~ x + m1 + m2"), "x", "
    m1 ~ a1 * x; m2 ~ a2 * x; y ~ c * x + b1 * m1 + b2 * m2; m1 ~~ m2
    r1 := a1 * b1; r2 := a2 * b2; s := r1 + r2; direct := c; total := s + c"),
  serial = case(c("m1 ~ x", "m2 ~ x + m1", "y ~ x + m1 + m2"), "x", serial),
  weighted = case(c("m1 ~ x", "y ~ x + m1"), "x", paste("m1 ~ a * x; y ~ c * x + b * m1;", sums),
    options = list(weights = "weight", weight_type = "sampling"), sampling.weights = "weight"
  ),
  three_levels = case(c("m1 ~ arm", "y ~ arm + m1"), "arm", "
    m1 ~ a1 * drug + a2 * talk; y ~ c1 * drug + c2 * talk + b * m1
    r1 := a1 * b; r2 := a2 * b; s1 := r1; s2 := r2; d1 := c1; d2 := c2; t1 := r1 + c1; t2 := r2 + c2
  ", betas = FALSE)
)

# PROCESS's moderated models, at w = 2 and 4: the indirect effect, the direct effect and the index.
moderated <- function(first, second, direct) {
  model <- paste0(
    "m1 ~ a * x", if (first) " + w + a3 * xw", "; y ~ c * x + b * m1",
    if (second || direct) " + w", if (second) " + b3 * m1w", if (direct) " + c3 * xw"
  )
  slope <- function(name, on, w) if (on) sprintf("(%s + %s3 * %d)", name, name, w) else name
  for (w in c(2, 4)) {
    model <- sprintf("%s; i%d := %s * %s", model, w, slope("a", first, w), slope("b", second, w))
  }
  for (w in c(2, 4)) model <- sprintf("%s; d%d := %s", model, w, slope("c", direct, w))
  if (first != second) model <- paste(model, "; index :=", if (first) "a3 * b" else "a * b3")
  formulas <- c(
    if (first) "m1 ~ x * w" else "m1 ~ x",
    paste("y ~", if (direct) "x * w" else "x", "+", if (second) "m1 * w" else "m1")
  )
  found <- defined(model)$estimate
  list(formulas = formulas, indirect = found[1:2], direct = found[3:4], index = found[-(1:4)])
}
out$moderated <- list(
  `7` = moderated(TRUE, FALSE, FALSE), `8` = moderated(TRUE, FALSE, TRUE),
  `14` = moderated(FALSE, TRUE, FALSE), `15` = moderated(FALSE, TRUE, TRUE),
  `58` = moderated(TRUE, TRUE, FALSE), `59` = moderated(TRUE, TRUE, TRUE)
)

# With b fixed at zero, the residuals take the correlation that undoes the indirect effect.
undone <- standardizedSolution(sem("m1 ~ x + age; y ~ x + age; m1 ~~ y", d))
out$undoing <- undone$est.std[undone$op == "~~" & undone$lhs != undone$rhs & undone$lhs == "m1"]
out$two_valued_beta <- defined(paste("m1 ~ a * treated; y ~ c * treated + b * m1;", sums))$estimate / sd(d$y)
out$plain_total <- coef(lm(y ~ x + w, d[!is.na(d$age), ]))[["x"]]
out$bootstrap <- defined(paste(serial, "; gap := r1 - r2"), se = "bootstrap", bootstrap = 10000, iseed = 1)
out$bootstrap$beta <- NULL
write_json(out, "mediation.json", digits = 9, auto_unbox = TRUE, null = "null")
