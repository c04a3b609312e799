# Simulates categories.csv and stores R's results in categories.json. Run it from this folder.
suppressMessages({library(jsonlite); library(emmeans); library(ordinal); library(nnet)})
source("shared.R")
set.seed(4142)
n <- 180
d <- data.frame(
  x = round(rnorm(n, 10, 3), 1), z = round(exp(rnorm(n, 1, 0.5)), 2),
  g = sample(c("a", "b", "c"), n, TRUE), h = sample(c("no", "yes"), n, TRUE),
  b = rbinom(n, 1, 0.4), w = sample(1:3, n, TRUE), v = round(runif(n, 0.3, 3), 2),
  o = round(rnorm(n, 0, 0.5), 2), site = sample(letters, n, TRUE)
)
eta <- with(d, 0.25 * (x - 10) - 0.5 * log(z) + 0.8 * (g == "b") + 0.4 * (h == "yes"))
d$rating <- findInterval(eta + rlogis(n), c(-1.2, 0, 1.3)) + 1
d$mode <- c("bus", "car", "walk")[max.col(cbind(0, eta, 0.3 * d$b - eta / 2) - log(rexp(3 * n)), "first")]
write.csv(d, "categories.csv", row.names = FALSE, quote = FALSE)

rows_of <- function(case) {
  data <- if (identical(case$weights, "w")) d[rep(1:n, d$w), ] else d
  data$rating <- factor(data$rating)
  data$mode <- relevel(factor(data$mode), c(case$reference$mode, "bus")[1])
  data$k <- if (identical(case$weights, "v")) data$v / mean(data$v) else 1
  data
}
fit <- function(case, data = rows_of(case), formula = case$formula) {
  formula <- as.formula(formula)
  eval(if (case$family == "ordinal") {
    bquote(clm(.(formula), data = .(data), weights = k, gradTol = 1e-10))
  } else {
    bquote(multinom(.(formula), .(data), k, trace = FALSE, reltol = 1e-16, maxit = 5000))
  })
}

# The probabilities from their definitions, with a row for each case. `analysed` checks them.
between <- function(etas) {
  below <- 1 / (1 + exp(-etas))
  cbind(below, 1) - cbind(0, below)
}
chances <- list(
  ordinal = function(b, rows) {
    between(outer(-drop(rows$X[, -1, drop = FALSE] %*% b[-(1:3)]) - rows$offset, b[1:3], "+"))
  },
  multinomial = function(b, rows) {
    odds <- cbind(1, exp(rows$X %*% matrix(b, ncol = 2)))
    odds / rowSums(odds)
  }
)
slopes_of <- function(f, b) numDeriv::jacobian(f, b, method = "complex")

# Neither sandwich nor confint() knows multinom, so each row's score comes from the probabilities.
analysed <- function(case) {
  data <- rows_of(case)
  m <- fit(case, data)
  ordinal <- case$family == "ordinal"
  rows <- design(m, data)
  y <- data[[all.vars(terms(m))[1]]]
  seen <- cbind(seq_along(y), y)
  own <- chances[[case$family]]
  by_row <- function(b) data$k * log(own(b, rows)[seen])
  b <- unname(c(if (ordinal) coef(m) else t(coef(m))))
  stopifnot(all.equal(sum(by_row(b)), as.numeric(logLik(m))))
  V <- bread <- unname(vcov(m))
  scores <- slopes_of(by_row, b)
  meat <- function(scores) {
    if (!is.null(case$cluster)) return(crossprod(rowsum(scores, data$site)) * 26 / 25)
    crossprod(scores)
  }
  if (robust <- !is.null(c(case$se, case$cluster))) {
    V <- bread %*% meat(scores) %*% bread * if (identical(case$se, "HC1")) n / (n - length(b)) else 1
  }
  if (ordinal && !is.null(case$cluster)) {
    stopifnot(all.equal(V, unname(sandwich::vcovCL(m, data$site, type = "HC0")), tolerance = 1e-6))
  }
  df <- if (is.null(case$cluster)) Inf else 25
  listed <- if (ordinal) -(1:3) else seq_along(b)
  (a <- environment())
}
each <- function(cases, measure) lapply(cases, function(case) c(case, measure(analysed(case))))
within <- function(expression) {
  expression <- substitute(expression)
  function(a) eval(expression, a)
}

ordinal_cases <- function(...) lapply(list(...), c, family = "ordinal")
multinomial_cases <- function(...) lapply(list(...), c, family = "multinomial")
rated <- "rating ~ x * g + z + h"
chosen <- "mode ~ x * g + z + h"
tested <- c(
  ordinal_cases(list(formula = rated), list(formula = rated, weights = "w")),
  multinomial_cases(list(formula = chosen), list(formula = chosen, weights = "w", reference = list(mode = "walk")))
)
probed <- c(
  tested,
  ordinal_cases(list(formula = rated, cluster = "site"), list(formula = "rating ~ x * g + z", se = "HC0")),
  multinomial_cases(list(formula = chosen, cluster = "site"), list(formula = "mode ~ x * g + z", se = "HC0"))
)
others <- c(
  ordinal_cases(
    list(formula = "rating ~ x + I(x^2) + log(z) * b"), list(formula = "rating ~ x + h + offset(o)"),
    list(formula = "rating ~ x + g", weights = "v", se = "HC1")
  ),
  multinomial_cases(
    list(formula = "mode ~ poly(x, 2) + log(z) * b"), list(formula = "mode ~ 0 + g + x"),
    list(formula = "mode ~ x + g", weights = "v", se = "HC1")
  )
)

profile <- function(a, j) with(c(as.list(a), j = j), ends(function(value) {
  at <- b + bread[, j] / bread[j, j] * (value - b[j])
  axes <- diag(length(b))[, -j] %*% solve(chol(solve(bread)[-j, -j]))
  loss <- function(u) -sum(by_row(at + drop(axes %*% u)))
  least <- suppressWarnings(nlminb(0 * b[-j], loss, control = list(rel.tol = 1e-14))$objective)
  2 * (least + sum(by_row(b)))
}, b[j], sqrt(bread[j, j])))

measures <- within({
  kept <- c(1, grep("offset", as.character(attr(terms(m), "variables")), value = TRUE))
  empty <- if (attr(terms(m), "intercept")) {
    logLik(fit(case, data, reformulate(kept, all.vars(terms(m))[1])))
  } else {
    structure(-nrow(data) * log(3), df = 0)
  }
  gain <- 2 * as.numeric(logLik(m) - empty)
  null <- -2 * as.numeric(empty)
  slopes <- length(b) - attr(empty, "df")
  c(
    list(
      n = nrow(data), df_model = slopes, deviance = null - gain, null_deviance = null,
      log_likelihood = as.numeric(logLik(m)), aic = AIC(m), bic = BIC(logLik(m)),
      mcfadden_r_squared = gain / null,
      nagelkerke_r_squared = expm1(-gain / nrow(data)) / expm1(-null / nrow(data))
    ),
    if (!robust) list(statistic = gain, p_value = pchisq(gain, slopes, lower.tail = FALSE))
  )
})

fits <- each(c(probed, others), within({
  table <- wald(b, sqrt(diag(V)), df)
  order <- c(seq_along(b)[listed], if (ordinal) 1:3)
  limits <- if (!robust) sapply(seq_along(b)[listed], profile, a = a)
  if (ordinal && !robust) stopifnot(abs(t(confint(m)) - limits) < 2e-3 * rep(table[2, listed], each = 2))
  c(
    list(wald = table[, listed], vcov = V[order, order]),
    if (!identical(case$weights, "v")) list(statistics = measures(a)),
    if (!robust) list(profile = limits),
    if (ordinal) list(thresholds = table[, 1:3])
  )
}))

# Probabilities with their errors, and intervals that are formed on the logit.
bounded <- function(found, df) {
  logits <- wald(qlogis(found[1, ]), found[2, ] / found[1, ] / (1 - found[1, ]), df)
  rbind(found, plogis(logits[4:5, ]))
}
predictions <- each(c(probed, others), within({
  first <- design(m, d[1:6, ])
  found <- bounded(delta(function(b) t(own(b, first)), b, V), df)
  if (ordinal && !robust && !grepl("offset", case$formula)) {
    theirs <- predict(m, d[1:6, !names(d) %in% "rating"], se.fit = TRUE, interval = TRUE)
    stopifnot(abs(t(sapply(theirs, t)) - found) < 1e-7)
  }
  list(expected = found[-2, ], errors = found[2, ])
}))

margins <- each(probed, within({
  grid <- function(f, ...) suppressMessages(f(m, ..., vcov. = V, df = df, data = data))
  # The design's row for each level of g, with h averaged and the numbers at their means.
  cells <- function(step = 0) {
    cases <- expand.grid(h = c("no", "yes"), g = c("a", "b", "c"), x = mean(data$x) + step, z = mean(data$z))
    list(X = rowsum(design(m, cases)$X, cases$g) / 2, offset = 0)
  }
  middle <- cells()
  means <- bounded(delta(function(b) t(own(b, middle)), b, V), df)
  if (!"h" %in% all.vars(terms(m))) {
    theirs <- grid(emmeans, c(all.vars(terms(m))[1], "g"), mode = "prob")
    stopifnot(abs(emmeans_rows(theirs)[1, ] - means[1, ]) < 1e-7)
  }
  plain <- function(f) {
    found <- delta(f, b, V)
    wald(found[1, ], found[2, ], df)[-3, ]
  }
  c(list(means = means), if (ordinal) {
    latent <- grid(emmeans, "g")
    list(
      differences = emmeans_rows(pairs(latent, adjust = "none")),
      contrasts = emmeans_rows(contrast(latent, list(one = c(2, -1, -1)))),
      slopes = emmeans_rows(grid(emtrends, "g", var = "x"))
    )
  } else {
    sides <- lapply(c(-1e-3, 1e-3), cells)
    list(
      differences = plain(function(b) rbind(c(1, -1, 0), c(1, 0, -1), c(0, 1, -1)) %*% own(b, middle)),
      contrasts = plain(function(b) c(2, -1, -1) %*% own(b, middle)),
      slopes = plain(function(b) t(own(b, sides[[2]]) - own(b, sides[[1]])) / 2e-3)
    )
  })
}))

effects <- each(c(probed, others), within(list(effects = average_effects(
  m, data, b, V, function(b, rows) colSums(data$k * own(b, rows)) / sum(data$k), "o"
))))

tests <- each(tested, within({
  refit <- function(terms) logLik(fit(case, data, reformulate(terms, all.vars(terms(m))[1])))
  step <- function(small, large) {
    pair <- list(refit(small), refit(large))
    ratio <- 2 * as.numeric(pair[[2]] - pair[[1]])
    c(ratio, pchisq(ratio, attr(pair[[2]], "df") - attr(pair[[1]], "df"), lower.tail = FALSE))
  }
  all <- c("1", "x", "g", "z", "h", "x:g")
  second <- sapply(all[-1], function(term) {
    large <- setdiff(all, if (term %in% c("x", "g")) "x:g")
    step(setdiff(large, term), large)
  })
  if (!ordinal) stopifnot(abs(car::Anova(m)[[1]] - second[1, ]) < 1e-3)
  list(
    first = sapply(2:6, function(j) step(all[1:(j - 1)], all[1:j])), second = unname(second),
    step = step(c("x", "h"), all)
  )
}))

# With robust errors, the test of the interaction is Wald's.
joint <- each(probed[5:8], within({
  j <- grep("x:g", rownames(vcov(m)))
  statistic <- drop(b[j] %*% solve(V[j, j], b[j]))
  list(p_value = pf(statistic / length(j), length(j), df, lower.tail = FALSE))
}))

betas <- each(probed, within({
  data[c("x", "z")] <- scale(data[c("x", "z")])
  z <- fit(case, data)
  if (ordinal) {
    spread <- sqrt(var(drop(rows$X[, -1] %*% m$beta)) + pi^2 / 3)
    list(betas = unname(z$beta), latent = unname(z$beta) / spread)
  } else {
    list(betas = c(t(coef(z)[, -1])))
  }
}))

# Score tests against models in which some columns have slopes of their own at the later cuts.
# The information is the expected one, as in SAS. Robust errors give the generalised score test.
parallel <- each(probed[c(1, 2, 5, 6)], within({
  X <- rows$X[, -1]
  score_test <- function(columns) {
    wide <- function(p) {
      extra <- X[, columns, drop = FALSE] %*% cbind(0, matrix(p[-seq_along(b)], ncol = 2))
      between(outer(-drop(X %*% p[seq_along(b)][-(1:3)]), p[1:3], "+") + extra)
    }
    p <- c(b, numeric(2 * length(columns)))
    information <- crossprod(slopes_of(function(p) c(wide(p)), p) / sqrt(c(wide(p))))
    scores <- slopes_of(function(p) log(wide(p)[seen]), p)
    old <- seq_along(b)
    fitted <- solve(information[old, old], information[old, -old])
    scores <- scores[, -old] - scores[, old] %*% fitted
    spread <- if (robust) meat(scores) else information[-old, -old] - information[-old, old] %*% fitted
    statistic <- drop(colSums(scores) %*% solve(spread, colSums(scores)))
    c(statistic, pchisq(statistic, 2 * length(columns), lower.tail = FALSE))
  }
  terms <- attr(rows$X, "assign")[-1]
  list(tests = unname(sapply(c(list(seq_along(terms)), split(seq_along(terms), terms)), score_test)))
}))

write_json(list(fits = fits, predictions = predictions, margins = margins, effects = effects,
                tests = tests, joint = joint, betas = betas, parallel = parallel),
           "categories.json", digits = I(10), auto_unbox = TRUE)
