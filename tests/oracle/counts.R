# Simulates counts.csv and stores R's results in counts.json. Run it from this folder.
suppressMessages({library(jsonlite); library(sandwich); library(emmeans)})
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
write.csv(d, "counts.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(epsilon = 1e-13, maxit = 100)
rows_of <- function(case) if (identical(case$weights, "w")) d[rep(1:n, d$w), ] else d
fit <- function(case, family = poisson(), data = rows_of(case)) {
  call <- bquote(glm(.(as.formula(case$formula)), .(family), .(data), control = tight))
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
  quasi <- !robust && is.null(case$se) &&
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
wald <- function(b, se, df) {
  unname(rbind(b, se, 2 * pt(-abs(b / se), df), b - qt(0.975, df) * se, b + qt(0.975, df) * se))
}

profile_ends <- function(m) {
  X <- model.matrix(m)
  offset <- if (is.null(m$offset)) 0 else m$offset
  sapply(seq_len(ncol(X)), function(j) sapply(c(-1, 1), function(side) {
    at <- function(t) coef(m)[[j]] + side * t * sqrt(vcov(m)[j, j])
    gap <- function(t) {
      suppressWarnings(glm.fit(X[, -j, drop = FALSE], m$y, offset = offset + at(t) * X[, j],
                               family = poisson(), control = tight))$deviance -
        m$deviance - qchisq(0.95, 1)
    }
    at(uniroot(gap, c(1, 3), tol = 1e-11)$root)
  }))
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

fits <- each(c(probed, list(
  list(formula = "y ~ x + I(x^2) + log(z) + g"), list(formula = "y ~ 0 + x + z"),
  list(formula = "events ~ 0 + g + offset(log(years))"), list(formula = "y ~ x + site + g"),
  list(formula = "huge ~ x + log(z) + g + h"), list(formula = spread, se = "classical"),
  list(formula = spread, weights = "w"), list(formula = spread, se = "HC0"),
  list(formula = spread, weights = "v", se = "HC1")
)), function(a, case) c(
  list(quasi = a$quasi, wald = wald(coef(a$m), sqrt(diag(a$V)), a$df)),
  if (!identical(case$weights, "v")) list(statistics = measures(a)),
  if (!a$robust) list(text = summary_text(a$m)),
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
  numbers <- function(found, ...) {
    table <- summary(found, infer = TRUE, ...)
    unname(t(table[match("SE", names(table)) + c(-1, 0, 2, 3)]))
  }
  means <- grid(emmeans, "g", offset = offset)
  list(
    means = numbers(means, type = "response"), differences = numbers(pairs(means)),
    ratios = numbers(pairs(means), type = "response")[-2, ],
    count_differences = numbers(pairs(regrid(means)))[-2, ],
    contrasts = numbers(contrast(means, list(one = c(2, -1, -1)))),
    slopes = numbers(grid(emtrends, "g", var = "x"))
  )
})

# Average marginal effects, by finite differences in the data and then in the coefficients.
effects <- each(c(probed, list(list(formula = "y ~ poly(x, 2) + log(z) * h"))), function(a, case) {
  data <- rows_of(case)
  rhs <- delete.response(terms(a$m))
  at <- function(name, value) {
    frame <- model.frame(rhs, replace(data, name, list(rep_len(value, nrow(data)))), xlev = a$m$xlevels)
    X <- model.matrix(rhs, frame)
    offset <- if (is.null(model.offset(frame))) 0 else model.offset(frame)
    function(b) mean(exp(drop(X %*% b) + offset))
  }
  change <- function(name, from, to, size = 1) {
    before <- at(name, from)
    after <- at(name, to)
    effect <- function(b) (after(b) - before(b)) / size
    b <- coef(a$m)
    gradient <- apply(diag(1e-4 * sqrt(diag(a$V))), 1, function(s) {
      (effect(b + s) - effect(b - s)) / 2 / sum(s)
    })
    c(effect(b), sqrt(drop(gradient %*% a$V %*% gradient)))
  }
  found <- list()
  for (name in setdiff(all.vars(rhs), "years")) {
    values <- data[[name]]
    if (is.character(values)) {
      for (level in sort(unique(values))[-1]) {
        found[[sprintf("%s[%s]", name, level)]] <- change(name, min(values), level)
      }
    } else {
      found[[name]] <- change(name, values - 1e-4, values + 1e-4, 2e-4)
    }
  }
  list(effects = found)
})

tests <- each(probed[1:4], function(a, case) {
  ends <- function(table) {
    kept <- !is.na(table[[ncol(table)]])
    statistic <- intersect(c("F", "F value", "F values", "LR Chisq", "Deviance"), names(table))[1]
    unname(t(table[kept, c(statistic, names(table)[ncol(table)])]))
  }
  test <- if (a$quasi) "F" else "Chisq"
  smaller <- fit(replace(case, "formula", sub("x * g + z", "x", case$formula, fixed = TRUE)), a$m$family)
  list(
    first = ends(anova(a$m, test = test)),
    second = ends(car::Anova(a$m, test.statistic = if (a$quasi) "F" else "LR")),
    step = drop(ends(anova(smaller, a$m, test = test)))
  )
})

influence <- each(probed[1:3], function(a, case) list(rows = lapply(list(
  fitted = fitted(a$m), leverage = hatvalues(a$m), student_residual = rstudent(a$m),
  cooks_d = cooks.distance(a$m), dffits = dffits(a$m), covratio = covratio(a$m),
  dfbetas_z = dfbetas(a$m)[, "z"]
), function(values) unname(values[1:25]))))

betas <- each(probed, function(a, case) {
  data <- rows_of(case)
  data[c("x", "z")] <- scale(data[c("x", "z")])
  list(betas = unname(coef(fit(case, data = data)))[-1])
})

write_json(list(fits = fits, predictions = predictions, margins = margins, effects = effects,
                tests = tests, influence = influence, betas = betas),
           "counts.json", digits = I(12), auto_unbox = TRUE)
