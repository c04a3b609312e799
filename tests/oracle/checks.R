# Simulates checks.csv, and stores R's results in checks.json and robust.json. Run it from here.
suppressMessages({ library(jsonlite); library(lmtest); library(car); library(sandwich); library(boot) })
set.seed(1618)
n <- 140
d <- data.frame(
  x = round(rnorm(n, 10, 3), 1), z = round(exp(rnorm(n, 1, 0.5)), 2),
  g = sample(c("a", "b", "c"), n, TRUE), w = sample(1:4, n, TRUE), o = round(rnorm(n, 0, 0.5), 2),
  site = sample(letters[1:14], n, TRUE), trials = sample(2:8, n, TRUE)
)
d$twice <- 2 * d$x
d$y <- with(d, round(x + 0.04 * x^2 - z + 2 * (g == "b") + rnorm(n, 0, 1 + z / 3), 2))
p <- with(d, plogis(0.25 * (x - 10) - 0.4 * log(z) + 0.6 * (g == "b")))
d$event <- rbinom(n, 1, p)
d$s <- rbinom(n, d$trials, p)
d$f <- d$trials - d$s
d$x[c(3, 50)] <- NA
write.csv(d, "checks.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(epsilon = 1e-14, maxit = 100)
fit <- function(case, data = head(d, if (is.null(case$rows)) n else case$rows)) {
  arguments <- list(as.formula(case$formula), data = data)
  if (!is.null(case$weights)) arguments$weights <- data[[case$weights]]
  if (is.null(case$family)) return(do.call(lm, arguments))
  # A logistic model's weights are sampling weights, which have a mean of 1 in the rows fitted.
  if (!is.null(case$weights)) arguments$weights <- arguments$weights / mean(arguments$weights[!is.na(data$x)])
  # A second fit from the solution leaves no trace of the last step in the working weights.
  first <- do.call(glm, c(arguments, family = "binomial", control = list(tight)))
  start <- list(replace(coef(first), is.na(coef(first)), 0))
  do.call(glm, c(arguments, family = "binomial", control = list(tight), start = start))
}
linear <- function(formula, ...) list(formula = formula, ...)
logistic <- function(formula, ...) list(formula = formula, family = "binomial", ...)
each <- function(cases, results) lapply(cases, function(case) c(case, results(fit(case), case)))
tested <- function(test) unname(c(test$statistic, test$p.value))
store <- function(x, path) write_json(x, path, digits = 11, auto_unbox = TRUE, na = "null")

models <- list(
  linear("y ~ x + z + g"), linear("y ~ x * g", weights = "w"), linear("y ~ 0 + x + z"),
  linear("y ~ x + twice + z"), linear("y ~ x + offset(o)"),
  logistic("event ~ x + log(z) + g"), logistic("event ~ x + offset(o)", weights = "w"),
  logistic("cbind(s, f) ~ x + g")
)
influence <- each(models, function(m, case) {
  table <- cbind(
    as.numeric(names(fitted(m))), fitted(m), residuals(m, "response"), hatvalues(m), rstudent(m),
    cooks.distance(m), dffits(m), covratio(m), dfbetas(m)
  )
  outlier <- outlierTest(m, cutoff = Inf, n.max = 1)
  list(table = unname(t(head(table, 12))), outlier = unname(c(outlier$rstudent, min(1, outlier$bonf.p, na.rm = TRUE))))
})

errors <- each(list(
  linear("y ~ x + z + g"), linear("y ~ x + z", rows = 30), linear("y ~ x * g", rows = 50),
  linear("y ~ 0 + g + x")
), function(m, case) list(checks = list(
  reset = tested(resettest(m)), durbin_watson = tested(dwtest(m, iterations = 200)),
  breusch_pagan = tested(bptest(m, ~ ., data = model.frame(m)[-1])),
  shapiro_wilk = tested(shapiro.test(residuals(m)))
)))
errors[[3]]$checks$breusch_pagan <- tested(bptest(fit(errors[[3]])))

# Each added column is tested by a refit: F for a linear model, and Rao's score for a logistic one.
# Sampling weights bring robust tests, so that model is tested without them.
added <- each(c(models[-7], list(logistic("event ~ x + offset(o)"), linear("y ~ x + I(x^2) + z"))), function(m, case) {
  data <- d[names(fitted(m)), ]
  m <- fit(case, data)
  data$e <- (if (is.null(case$family)) fitted(m) else m$linear.predictors) - (if (is.null(m$offset)) 0 else m$offset)
  test <- function(more) {
    larger <- fit(modifyList(case, list(formula = paste(case$formula, "+", more))), data)
    unname(unlist(tail(as.list(anova(m, larger, test = if (is.null(case$family)) "F" else "Rao")[2, ]), 2)))
  }
  list(reset = test("I(e^2) + I(e^3)"), x = test(if (grepl("^2", case$formula, fixed = TRUE)) "I(x^3)" else "I(x^2)"))
})

centred <- transform(na.omit(d), x = x - mean(x), z = z - mean(z))
inflation <- each(
  list(linear("y ~ x + z + g + site"), linear("y ~ x * z + g"), linear("y ~ x + z + g", weights = "w"), logistic("event ~ x + z + g")),
  function(m, case) list(gvif = unname(vif(fit(case, centred), type = "terms")[, 1]))
)

m <- fit(models[[6]])
tenth <- cut(fitted(m), quantile(fitted(m), 0:10 / 10), include.lowest = TRUE)
observed <- xtabs(cbind(m$y, 1 - m$y) ~ tenth)
expected <- xtabs(cbind(fitted(m), 1 - fitted(m)) ~ tenth)
statistic <- sum((observed - expected)^2 / expected)

m <- fit(models[[1]])
used <- na.omit(d)
left_out <- sapply(seq_len(nrow(used)), function(i) used$y[i] - predict(lm(y ~ x + z + g, used[-i, ]), used[i, ]))

resampled <- boot(used, function(data, i) {
  m <- lm(y ~ x + z, data[i, ])
  c(coef(m)["z"], coef(m)["z"] * sd(data$z[i]) / sd(data$y[i]), summary(m)$r.squared)
}, 20000)
intervals <- lapply(1:3, function(j) {
  found <- boot.ci(resampled, index = j, type = c("perc", "bca"), L = empinf(resampled, index = j, type = "jack"))
  list(std_error = sd(resampled$t[, j]), percentile = found$percent[4:5], bca = found$bca[4:5])
})

store(list(
  influence = influence, errors = errors, added = added, inflation = inflation,
  hosmer_lemeshow = c(statistic, pchisq(statistic, 8, lower.tail = FALSE)),
  left_out = list(press = sum(left_out^2), loo_mae = mean(abs(left_out))),
  bootstrap = setNames(intervals, c("coefficients", "betas", "r_squared"))
), "checks.json")

store(each(models, function(m, case) {
  kinds <- sapply(paste0("HC", 0:3), function(type) vcovHC(m, type), simplify = FALSE)
  # These are Stata's factors: both for least squares, and only G / (G - 1) for a likelihood.
  kinds$cluster <- vcovCL(m, d[names(fitted(m)), "site"], type = if (is.null(case$family)) "HC1" else "HC0")
  list(errors = lapply(kinds, function(v) unname(sqrt(diag(v)))))
}), "robust.json")
