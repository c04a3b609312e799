# Simulates counts.csv and stores R's results in counts.json. Run it from this folder.
suppressMessages({library(jsonlite); library(sandwich); library(emmeans)})
source("shared.R")
set.seed(1837)
n <- 120
d <- data.frame(
  x = round(rnorm(n, 10, 3), 1), z = round(exp(rnorm(n, 1, 0.5)), 2),
  g = sample(c("a", "b", "c"), n, TRUE), h = sample(c("no", "yes"), n, TRUE),
  w = sample(1:3, n, TRUE), v = round(runif(n, 0.3, 3), 2), years = round(runif(n, 0.5, 4), 1),
  site = sample(letters[1:12], n, TRUE)
)
rate <- with(d, exp(0.6 + 0.1 * (x - 10) - 0.3 * log(z) + 0.5 * (g == "b") + 0.2 * (h == "yes")))
d$y <- rpois(n, 2 * rate)
d$events <- rpois(n, rate * d$years)
d$wide <- rnbinom(n, mu = 3 * rate * d$years, size = 2)
d$huge <- rpois(n, 1e5 * rate)
d$gappy <- d$y * rbinom(n, 1, 0.8)
d$sparse <- rnbinom(n, mu = rate / 2, size = 0.4)
write.csv(d, "counts.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(epsilon = 1e-13, maxit = 100)
rows_of <- function(case) if (identical(case$weights, "w")) d[rep(1:n, d$w), ] else d
fit <- function(case, family = poisson(), data = rows_of(case)) {
  call <- bquote(glm(.(as.formula(case$formula)), .(family), .(data), control = tight))
  if (!is.null(case$family) && missing(family)) {
    call <- bquote(MASS::glm.nb(.(as.formula(case$formula)), .(data), control = tight))
  }
  if (identical(case$weights, "v")) call$weights <- quote(v / mean(v))
  # glm() takes its errors from the weights before its last step, so start again at the answer.
  call$start <- unname(coef(suppressWarnings(eval(call))))
  suppressWarnings(eval(call))
}
pearson <- function(m) sum(residuals(m, "pearson")^2)

# The model with the errors that a case asks for or, if it asks for none, that the rule gives.
analysed <- function(case) {
  m <- fit(case)
  robust <- !is.null(case$cluster) || isTRUE(startsWith(c(case$se, "")[1], "HC"))
  quasi <- !robust && is.null(case$se) && is.null(case$family) &&
    pchisq(pearson(m), m$df.residual, lower.tail = FALSE) < 0.05
  found <- list(plain = m, m = m, V = vcov(m), df = Inf, robust = robust, quasi = quasi)
  if (quasi) {
    found$m <- fit(case, quasipoisson())
    found[c("V", "df")] <- list(vcov(found$m), m$df.residual)
  } else if (!is.null(case$cluster)) {
    found[c("V", "df")] <- list(vcovCL(m, d[[case$cluster]], type = "HC0"), 11)
  } else if (robust) {
    found$V <- vcovHC(m, case$se)
  }
  found
}

measures <- function(a) with(a$plain, {
  df <- df.null - df.residual
  gain <- null.deviance - deviance
  scale <- pearson(a$plain) / df.residual
  c(
    list(
      n = nobs(a$plain), df_residual = df.residual, deviance = deviance,
      null_deviance = null.deviance, deviance_r_squared = gain / null.deviance, dispersion = scale,
      log_likelihood = as.numeric(logLik(a$plain)), aic = aic, bic = BIC(a$plain)
    ),
    if (!is.null(a$plain$theta)) list(theta = theta),
    if (!is.null(a$plain$theta) && !a$robust) {
      list(theta_se = attr(MASS::theta.ml(y, fitted.values, limit = 100, eps = 1e-12), "SE"))
    },
    if (a$quasi) {
      list(statistic = gain / df / scale, p_value = pf(gain / df / scale, df, a$df, lower.tail = FALSE))
    } else if (!a$robust) {
      list(statistic = gain, p_value = pchisq(gain, df, lower.tail = FALSE))
    }
  )
})

summary_text <- function(m) {
  names(m$coefficients) <- gsub("\\b(g|h|site)([a-l]|yes)\\b", "\\1[\\2]", names(m$coefficients))
  m$call <- NULL
  lines <- capture.output(print(summary(m)))
  lines[match("Coefficients:", lines):grep("^Residual deviance", lines)]
}

each <- function(cases, measure) lapply(cases, function(case) c(case, measure(analysed(case), case)))
exposed <- "events ~ x * g + z + h + offset(log(years))"
spread <- "wide ~ x * g + z + h + offset(log(years))"
probed <- list(
  list(formula = "y ~ x * g + z + h"), list(formula = exposed), list(formula = spread),
  list(formula = exposed, weights = "w", se = "classical"), list(formula = spread, se = "HC3"),
  list(formula = spread, cluster = "site")
)
negative_binomial <- function(cases) lapply(cases, c, family = "negative_binomial")
tested <- c(probed[1:4], negative_binomial(list(list(formula = spread), list(formula = spread, weights = "w"))))
probed <- c(tested, probed[5:6], negative_binomial(probed[5:6]))

fits <- each(c(probed, list(
  list(formula = "y ~ x + I(x^2) + log(z) + g"), list(formula = "y ~ 0 + x + z"),
  list(formula = "events ~ 0 + g + offset(log(years))"), list(formula = "y ~ x + site + g"),
  list(formula = "huge ~ x + log(z) + g + h"), list(formula = spread, se = "classical"),
  list(formula = spread, weights = "w"), list(formula = spread, se = "HC0"),
  list(formula = spread, weights = "v", se = "HC1")
), negative_binomial(list(
  list(formula = "sparse ~ x + log(z) + g"), list(formula = "wide ~ 0 + x + z"),
  list(formula = "wide ~ x + site"), list(formula = spread, weights = "v", se = "HC1")
))), function(a, case) c(
  list(quasi = a$quasi, wald = wald(coef(a$m), sqrt(diag(a$V)), a$df)),
  if (!identical(case$weights, "v")) list(statistics = measures(a)),
  if (!a$robust && is.null(case$family)) list(text = summary_text(a$m)),
  if (!a$robust && !a$quasi) list(profile = profile_ends(a$m))
))

predictions <- each(probed, function(a, case) {
  link <- predict(a$m, d[1:6, ])
  X <- model.matrix(a$m)[match(1:6, rownames(model.matrix(a$m))), ]
  list(expected = exp(wald(link, sqrt(rowSums(X %*% a$V * X)), a$df)[c(1, 4, 5), ]))
})

# An exposure is held at its mean, as any covariate is.
margins <- each(probed, function(a, case) {
  data <- rows_of(case)
  offset <- if (is.null(a$m$offset)) 0 else log(mean(data$years))
  grid <- function(f, ...) suppressMessages(f(a$m, ..., vcov. = a$V, df = a$df, data = data))
  means <- grid(emmeans, "g", offset = offset)
  list(
    means = emmeans_rows(means, type = "response"), differences = emmeans_rows(pairs(means)),
    ratios = emmeans_rows(pairs(means), type = "response")[-2, ],
    count_differences = emmeans_rows(pairs(regrid(means)))[-2, ],
    contrasts = emmeans_rows(contrast(means, list(one = c(2, -1, -1)))),
    slopes = emmeans_rows(grid(emtrends, "g", var = "x"))
  )
})

effects <- each(c(probed, list(list(formula = "y ~ poly(x, 2) + log(z) * h"))), function(a, case) {
  list(effects = average_effects(a$m, rows_of(case), coef(a$m), a$V, mean_response(a$m), "years"))
})

tests <- each(tested, function(a, case) {
  ends <- function(table) {
    kept <- !is.na(table[[ncol(table)]])
    statistic <- intersect(c("F", "F value", "F values", "LR Chisq", "LR stat.", "Deviance"), names(table))[1]
    # MASS takes its p-value from 1, which loses the digits of a small one.
    if (statistic == "LR stat.") table[2, 8] <- pchisq(table[2, 7], table[2, 6], lower.tail = FALSE)
    unname(t(table[kept, c(statistic, names(table)[ncol(table)])]))
  }
  test <- if (a$quasi) "F" else "Chisq"
  case$formula <- sub("x * g + z", "x", case$formula, fixed = TRUE)
  smaller <- if (a$quasi) fit(case, a$m$family) else fit(case)
  list(
    first = ends(suppressWarnings(anova(a$m, test = test))),
    second = ends(car::Anova(a$m, test.statistic = if (a$quasi) "F" else "LR")),
    step = drop(ends(anova(smaller, a$m, test = test)))
  )
})

# Poisson's theta is at the edge of what is possible, which halves the p-value.
widened <- each(negative_binomial(list(list(formula = spread), list(formula = "y ~ x"))), function(a, case) {
  ratio <- 2 * as.numeric(logLik(a$m) - logLik(fit(case, poisson())))
  list(step = c(ratio, pchisq(ratio, 1, lower.tail = FALSE) / 2))
})

# The zeros beyond those expected, over an error that allows for the estimates: the information,
# and how the expected number moves with each parameter, come from finite differences.
gappy <- list(list(formula = "gappy ~ x + g"), list(formula = "sparse ~ x + z", weights = "w"))
zeros <- each(c(gappy, negative_binomial(gappy)), function(a, case) with(a$plain, {
  X <- model.matrix(a$plain)
  own <- seq_len(ncol(X))
  b <- c(coefficients, if (!is.null(case$family)) log(theta))
  chances <- function(b, y) dnbinom(y, mu = exp(drop(X %*% b[own])), size = exp(c(b[-own], Inf)[1]))
  V <- diag(0, length(b))
  V[own, own] <- vcov(a$plain)
  if (!is.null(case$family)) {
    V[-own, -own] <- -1 / numDeriv::hessian(function(t) sum(log(chances(c(b[own], t), y))), b[-own])
  }
  p <- chances(b, 0)
  slopes <- numDeriv::grad(function(b) sum(chances(b, 0)), b)
  variance <- sum(p * (1 - p)) - drop(slopes %*% V %*% slopes)
  z <- (sum(y == 0) - sum(p) - 0.5) / sqrt(variance)
  list(zeros = c(z, pnorm(-z), max(mean(y == 0) - mean(p), 0)))
}))

# R scales the other measures of a negative binomial model by a dispersion that its errors leave out.
influence <- each(probed[c(1:3, 5)], function(a, case) list(rows = lapply(c(
  list(fitted = fitted(a$m), leverage = hatvalues(a$m), cooks_d = cooks.distance(a$m)),
  if (is.null(case$family)) list(
    student_residual = rstudent(a$m), dffits = dffits(a$m), covratio = covratio(a$m),
    dfbetas_z = dfbetas(a$m)[, "z"]
  )
), function(values) unname(values[1:25]))))

betas <- each(probed, function(a, case) {
  data <- rows_of(case)
  data[c("x", "z")] <- scale(data[c("x", "z")])
  list(betas = unname(coef(fit(case, data = data)))[-1])
})

write_json(list(fits = fits, predictions = predictions, margins = margins, effects = effects,
                tests = tests, widened = widened, zeros = zeros, influence = influence, betas = betas),
           "counts.json", digits = I(12), auto_unbox = TRUE)
