# Simulates logistic.csv and stores R's results in logistic.json. Run it from this folder.
library(jsonlite)
source("shared.R")
set.seed(2718)
n <- 160
d <- data.frame(
  x = round(rnorm(n, 10, 3), 1), z = round(exp(rnorm(n, 1, 0.5)), 2),
  g = sample(c("a", "b", "c"), n, TRUE), h = sample(c("no", "yes"), n, TRUE),
  b = rbinom(n, 1, 0.4), w = sample(1:3, n, TRUE), o = round(rnorm(n, 0, 0.5), 2),
  site = sample(letters[1:10], n, TRUE), trials = sample(1:8, n, TRUE)
)
p <- with(d, plogis(0.3 * (x - 10) - 0.6 * log(z) + 0.8 * (g == "b") + 0.5 * b))
d$y <- rbinom(n, 1, p)
d$s <- rbinom(n, d$trials, p)
d$f <- d$trials - d$s
d$never_in_a <- d$y * (d$g != "a")
d$above <- as.numeric(d$x > 10)
write.csv(d, "logistic.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(epsilon = 1e-14, maxit = 100)
fit <- function(formula, weights = NULL, family = binomial(), expand = FALSE) {
  call <- bquote(glm(.(as.formula(formula)), family, d, control = tight))
  if (!is.null(weights)) call$weights <- as.name(weights)
  if (expand && !is.null(weights)) {
    call <- bquote(glm(.(as.formula(formula)), family, d[rep(1:n, d[[.(weights)]]), ], control = tight))
  }
  # glm() takes its errors from the weights before its last step, so start again at the answer.
  call$start <- unname(coef(eval(call)))
  eval(call)
}

# Each trial, and each unit of weight, becomes a row of its own.
measures <- function(m) {
  events <- round(m$y * m$prior.weights)
  counts <- c(events, m$prior.weights - events)
  y <- rep(rep(1:0, each = nobs(m)), counts)
  p <- rep(rep(round(fitted(m), 12), 2), counts)
  deviance <- -2 * sum(dbinom(y, 1, p, log = TRUE))
  gain <- m$null.deviance - m$deviance
  list(
    deviance = m$deviance, null_deviance = m$null.deviance, statistic = gain,
    p_value = pchisq(gain, m$df.null - m$df.residual, lower.tail = FALSE),
    log_likelihood = as.numeric(logLik(m)), aic = AIC(m), bic = BIC(m),
    mcfadden_r_squared = gain / (deviance + gain),
    nagelkerke_r_squared = expm1(-gain / length(y)) / expm1(-(deviance + gain) / length(y)),
    tjur_r_squared = mean(p[y == 1]) - mean(p[y == 0]),
    auc = wilcox.test(p[y == 1], p[y == 0], exact = FALSE)$statistic[[1]] / sum(y) / sum(1 - y)
  )
}

summary_text <- function(m) {
  names(m$coefficients) <- gsub("\\b(g|h|site)([a-j]|yes)\\b", "\\1[\\2]", names(m$coefficients))
  capture.output(print(summary(m)))
}

fits <- lapply(list(
  list(formula = "y ~ x + log(z) + g"), list(formula = "y ~ x * g + b"), list(formula = "y ~ g + h"),
  list(formula = "y ~ x + I(x^2) + h", weights = "w"), list(formula = "cbind(s, f) ~ x + g"),
  list(formula = "cbind(s, f) ~ x + b", weights = "w"), list(formula = "y ~ x + offset(o)"),
  list(formula = "y ~ 0 + z + b"), list(formula = "y ~ x + site")
), function(case) {
  m <- fit(case$formula, case$weights, expand = TRUE)
  c(case, list(
    wald = wald(coef(m), sqrt(diag(vcov(m)))), profile = profile_ends(m),
    mass = unname(t(suppressMessages(confint(m)))), statistics = measures(m),
    classified = with(list(events = m$y * m$prior.weights, yes = fitted(m) >= 0.4), c(
      sum(events[yes]), sum((m$prior.weights - events)[yes]),
      sum(events[!yes]), sum((m$prior.weights - events)[!yes])
    )),
    text = summary_text(m)
  ))
})

effects <- lapply(list(
  list(formula = "y ~ x + log(z) + g"), list(formula = "y ~ x * g + x:z + I(x^2) + b * z"),
  list(formula = "y ~ poly(x, 2) + g * h", weights = "w"), list(formula = "cbind(s, f) ~ x * b"),
  list(formula = "y ~ x + z + offset(log(z))"), list(formula = "y ~ site + x + h"),
  list(formula = "y ~ x * h", se = "HC3"),
  list(formula = "z ~ log(x) * g + b:x + h", weights = "w", family = "gaussian")
), function(case) {
  m <- fit(case$formula, case$weights, if (is.null(case$family)) binomial() else gaussian())
  V <- if (is.null(case$se)) vcov(m) else sandwich::vcovHC(m, case$se)
  c(case, list(effects = average_effects(m, d, coef(m), V, mean_response(m))))
})

# Firth's fit from its definition, with a general optimiser that knows nothing of leverages.
firth <- lapply(list(
  list(formula = "y ~ x + g"), list(formula = "never_in_a ~ x + g"), list(formula = "above ~ x + b"),
  list(formula = "cbind(s, f) ~ x + h + offset(o)", weights = "w")
), function(case) {
  m <- suppressWarnings(fit(case$formula, case$weights))
  X <- model.matrix(m)
  offset <- if (is.null(m$offset)) 0 else m$offset
  information <- function(b) crossprod(X * sqrt(m$prior.weights * dlogis(drop(X %*% b) + offset)))
  loss <- function(b) {
    eta <- drop(X %*% b) + offset
    rows <- m$y * plogis(eta, log.p = TRUE) + (1 - m$y) * plogis(-eta, log.p = TRUE)
    min(1e10, -sum(m$prior.weights * rows) - determinant(information(b))$modulus[[1]] / 2)
  }
  least <- function(start, free) {
    for (round in 1:4) {
      axes <- diag(ncol(X))[, free, drop = FALSE]
      axes <- axes %*% solve(chol(information(start)[free, free]))
      best <- optim(numeric(length(free)), function(u) loss(start + drop(axes %*% u)),
                    method = "BFGS",
                    control = list(reltol = 1e-15, maxit = 500, ndeps = rep(1e-4, length(free))))
      start <- start + drop(axes %*% best$par)
    }
    start
  }
  all <- seq_len(ncol(X))
  b <- least(numeric(ncol(X)), all)
  V <- solve(information(b))
  ratio <- function(j) function(value) {
    # Under separation a constrained fit can have several peaks, so try several starts.
    start <- b + V[, j] / V[j, j] * (value - b[j])
    axes <- diag(ncol(X))[, -j] %*% solve(chol(information(b)[-j, -j]))
    shifts <- cbind(0, 2 * axes, -2 * axes, 5 * axes, -5 * axes)
    from <- function(s) tryCatch(loss(least(start + s, all[-j])), error = function(e) Inf)
    2 * (min(apply(shifts, 2, from)) - loss(b))
  }
  c(case, list(
    estimate = unname(b), std_error = unname(sqrt(diag(V))),
    profile = sapply(all, function(j) unname(ends(ratio(j), b[[j]], sqrt(V[j, j])))),
    ratios = sapply(all, function(j) ratio(j)(0)),
    overall = 2 * (loss(least(numeric(ncol(X)), 1)) - loss(b))
  ))
})

write_json(list(fits = fits, effects = effects, firth = firth), "logistic.json",
           digits = I(12), auto_unbox = TRUE)
