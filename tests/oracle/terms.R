# Simulates terms.csv, and stores R's results for it in terms.json and comparison.json.
# Run it in this folder.
suppressMessages({library(jsonlite); library(car); library(sandwich); library(lmtest); library(emmeans)})
set.seed(23)
n <- 160
pick <- function(values, prob = NULL) sample(values, n, TRUE, prob)
d <- data.frame(
  x = round(rnorm(n, 10, 2), 2), g = pick(c("a", "b", "c"), c(5, 3, 2)), h = pick(c("no", "yes"), 2:1),
  k = pick(c(1, 2, 4, 7)), site = pick(1:25), w = round(runif(n, 0.2, 3), 2), trials = pick(3:9)
)
d$z <- round(0.5 * d$x + rnorm(n, -1, 1.5), 2)
d$v <- round(rnorm(n) - 0.2 * d$z, 2)
d$y <- round(with(d, x + 0.15 * x * z + 2 * (g == "c") * (1 + (h == "yes")) + k / 4 + rnorm(n, 0, x / 3)), 2)
chance <- with(d, plogis(0.3 * (x - 10) + 0.6 * (g == "b") - 0.3 * v))
d$event <- rbinom(n, 1, chance)
d$hits <- rbinom(n, d$trials, chance)
d$cell <- ifelse(d$g == "c", pick(c("p", "q")), pick(c("p", "q", "r")))
d$total <- d$x + d$z
# These two lack equally many values, in different rows.
d$gap1 <- replace(round(rnorm(n) + d$y / 10, 2), seq(3, n, 8), NA)
d$gap2 <- replace(round(rnorm(n), 2), seq(4, n, 8), NA)
write.csv(d, "terms.csv", row.names = FALSE, na = "", quote = FALSE)
d <- read.csv("terms.csv")
store <- function(results, path) write_json(results, path, digits = NA, auto_unbox = TRUE, na = "null")

fit_of <- function(case, formula = case$formula, data = d) {
  arguments <- list(as.formula(formula), data = data, weights = if (!is.null(case$weights)) data$w)
  if (is.null(case$family)) return(do.call(lm, arguments))
  do.call(glm, c(arguments, list(family = binomial, control = list(epsilon = 1e-14))))
}
robust <- function(case) !is.null(case$se) || !is.null(case$cluster)
covariance <- function(case, fit) {
  if (!is.null(case$cluster)) return(vcovCL(fit, d$site, type = if (is.null(case$family)) "HC1" else "HC0"))
  if (is.null(case$se)) vcov(fit) else vcovHC(fit, case$se)
}
tail_area <- function(case, fit, statistic, df) {
  if (!is.null(case$cluster)) return(pf(statistic, df, length(unique(d$site)) - 1, lower.tail = FALSE))
  if (is.null(case$family)) pf(statistic, df, fit$df.residual, lower.tail = FALSE)
  else pchisq(statistic, df, lower.tail = FALSE)
}
is_f <- function(case) is.null(case$family) || !is.null(case$cluster)
case <- function(formula, ...) list(formula = formula, ...)

# Term tests. For type III, R needs sum coding and centred covariates.
term_tests <- function(case, type) {
  data <- d
  if (type == 3) {
    saved <- options(contrasts = c("contr.sum", "contr.poly"))
    on.exit(options(saved))
    weights <- if (!is.null(case$weights)) d$w else if (grepl("cbind", case$formula)) d$trials else rep(1, n)
    for (name in c("x", "z", "v")) data[[name]] <- d[[name]] - weighted.mean(d[[name]], weights)
  }
  fit <- fit_of(case, data = data)
  terms <- labels(terms(fit))
  table <- if (robust(case)) {
    wald <- if (!is.null(case$family)) list(test.statistic = "Wald")
    suppressMessages(do.call(Anova, c(list(fit, type = type, vcov. = covariance(case, fit)), wald)))
  } else if (type == 1) anova(fit) else Anova(fit, type = type)
  table <- as.data.frame(table)[terms, , drop = FALSE]
  found <- list(df = table$Df, statistic = table[[intersect(c("F value", "F", "LR Chisq", "Chisq", "Deviance"), names(table))]])
  if (!is.null(case$family) && is_f(case)) found$statistic <- found$statistic / found$df
  found$p_value <- tail_area(case, fit, found$statistic, found$df)
  if (!is.null(squares <- table$`Sum Sq`)) {
    found$sum_sq <- squares
    found$partial_eta_sq <- squares / (squares + deviance(fit))
    excess <- found$df * (found$statistic - 1)
    found$partial_omega_sq <- pmax(excess / (excess + n), 0)
    found$cohens_f_sq <- found$statistic * found$df / fit$df.residual
  }
  c(case, list(type = type, terms = I(terms), expected = lapply(found, I)))
}
every <- function(types, ...) unlist(lapply(list(...), function(one) lapply(types, term_tests, case = one)), FALSE)
anovas <- c(
  every(1:3, case("y ~ g * h"), case("y ~ x * g * h"), case("y ~ x * z * v + g", weights = "w"),
        case("y ~ x + I(x^2) + g"), case("y ~ poly(x, 2) * h + factor(k)"), case("y ~ g / h + x"),
        case("y ~ g + g:x"), case("y ~ x * h + offset(k)"), case("event ~ x * g + h", family = "binomial"),
        case("cbind(hits, trials - hits) ~ x * v + g * h", family = "binomial")),
  every(1:2, case("y ~ g * cell"), case("y ~ 0 + g + x"), case("event ~ 0 + v + g", family = "binomial")),
  every(2:3, case("y ~ x * g + h", se = "HC3"), case("y ~ g * h + z", cluster = "site", weights = "w"),
        case("event ~ x * g", family = "binomial", se = "HC0"))
)
marginal <- as.data.frame(joint_tests(lm(y ~ g * cell, d)))
empty_cell <- list(df = marginal$df1[1:3], statistic = marginal$F.ratio[1:3])

# Firth's penalised likelihood ratio, with the whole model's penalty, by direct maximisation.
penalised_ratio <- function(formula) {
  X <- model.matrix(formula, d)
  most <- function(free) -optim(rep(0, sum(free)), function(b) {
    p <- plogis(drop(X[, free] %*% b))
    -sum(dbinom(d$event, 1, p, log = TRUE)) - determinant(crossprod(X * sqrt(p * (1 - p))))$modulus / 2
  }, method = "BFGS", control = list(reltol = 1e-15, ndeps = rep(1e-6, sum(free))))$value
  term <- attr(X, "assign")
  sapply(seq_len(max(term)), function(t) 2 * (most(term >= 0) - most(term != t)))
}

# LMG, by fitting every allowed order of entry.
orders <- function(left, allowed, done = c()) {
  if (!length(left)) return(list(done))
  unlist(lapply(Filter(function(t) allowed(t, left), left), function(t) orders(setdiff(left, t), allowed, c(done, t))), FALSE)
}
importance <- function(case) {
  whole <- terms(as.formula(case$formula))
  terms <- labels(whole)
  parts <- setNames(strsplit(terms, ":"), terms)
  allowed <- function(t, left) !any(sapply(setdiff(left, t), function(o) all(parts[[o]] %in% parts[[t]])) == TRUE)
  loss <- function(chosen) deviance(fit_of(case, reformulate(c(paste(attr(whole, "intercept")), chosen), whole[[2]])))
  gains <- sapply(orders(terms, allowed), function(order) {
    -diff(sapply(0:length(order), function(i) loss(head(order, i))))[match(terms, order)]
  })
  c(case, list(shares = rowMeans(gains) / loss(c())))
}
importances <- lapply(list(
  case("y ~ x + z + v + g"), case("y ~ x * z + g * h", weights = "w"), case("y ~ x + z + total + h"),
  case("y ~ g * cell + x"), case("y ~ 0 + x + z + v"), case("event ~ x * h + g", family = "binomial")
), importance)

hypothesis <- function(case, ours, theirs = ours) {
  fit <- fit_of(case)
  test <- function(h) linearHypothesis(fit, h, vcov. = covariance(case, fit), test = "Chisq")
  each <- lapply(theirs, test)
  df <- length(theirs)
  joint <- test(theirs)$Chisq[2] / if (is_f(case)) df else 1
  c(case, list(
    hypotheses = I(ours), estimate = I(sapply(each, attr, "value")), std_error = I(sqrt(sapply(each, attr, "vcov"))),
    joint = c(joint, tail_area(case, fit, joint, df))
  ))
}
hypotheses <- list(
  hypothesis(case("y ~ x + z + g"), c("x = z", "2*g[b] - g[c] = 1"), c("x = z", "2*gb - gc = 1")),
  hypothesis(case("y ~ x * z + I(x^2)", se = "HC3"), c("z:x = 3 I(x ^ 2)", "(x + z) / 2 = -1", "(Intercept)"),
             c("x:z = 3 I(x^2)", "0.5 x + 0.5 z = -1", "(Intercept)")),
  hypothesis(case("y ~ x + z + v", cluster = "site", weights = "w"), c("x = z", "v = 0.1")),
  hypothesis(case("event ~ x + v + g", family = "binomial"), c("x = -v", "g[b] = g[c]"), c("x + v", "gb = gc"))
)

# The difference of two betas, from Dudgeon's (2017) HC3 influence function.
scores <- scale(d[c("y", "x", "z", "v")]) * sqrt(n / (n - 1))
standard <- lm(scores[, 1] ~ scores[, -1])
beta <- coef(standard)[-1]
influence <- scores[, -1] %*% solve(cor(scores[, -1])) * resid(standard) + sweep(scores[, -1]^2 - scores[, 1]^2, 2, beta / 2, "*")
betas <- unname(c(beta[1] - beta[2], sqrt(sum(((influence[, 1] - influence[, 2]) / (1 - hatvalues(standard)))^2)) / n))

store(list(anovas = anovas, empty_cell = empty_cell, firth = penalised_ratio(event ~ v + g),
           importances = importances, hypotheses = hypotheses, betas = betas), "terms.json")

# Each step against the one before it, on the rows that are complete for all.
comparison <- function(formulas, ...) {
  case <- list(formulas = formulas, ...)
  rows <- d[complete.cases(d[unique(unlist(lapply(lapply(formulas, as.formula), all.vars)))]), ]
  fits <- lapply(formulas, fit_of, case = case, data = rows)
  steps <- sapply(seq_along(fits)[-1], function(i) {
    df <- fits[[i - 1]]$df.residual - fits[[i]]$df.residual
    statistic <- if (robust(case)) {
      added <- setdiff(names(coef(fits[[i]])), names(coef(fits[[i - 1]])))
      b <- coef(fits[[i]])[added]
      drop(b %*% solve(covariance(case, fits[[i]])[added, added], b)) / if (is_f(case)) df else 1
    } else do.call(anova, unname(fits))[i, if (is.null(case$family)) "F" else "Deviance"]
    c(df, statistic, tail_area(case, fits[[if (robust(case)) i else length(fits)]], statistic, df))
  })
  # McFadden's R² counts each trial as a case, so its denominator is the null deviance of 0/1 rows.
  pooled <- function(fit) -2 * sum(fit$prior.weights * log(fit$y^fit$y * (1 - fit$y)^(1 - fit$y)))
  share <- function(fit) {
    if (is.null(case$family)) summary(fit)$r.squared
    else (fit$null.deviance - fit$deviance) / (fit$null.deviance + pooled(fit))
  }
  expected <- list(n = sapply(fits, nobs), df = c(NA, steps[1, ]), statistic = c(NA, steps[2, ]),
                   p_value = c(NA, steps[3, ]), aic = sapply(fits, AIC), bic = sapply(fits, BIC))
  if (length(fits) > 2 && is.null(case$family) && !robust(case)) {
    pairs <- sapply(seq_along(fits)[-1], function(i) anova(fits[[i - 1]], fits[[i]])[2, "F"])
    expected$step_statistic <- c(NA, pairs)
  }
  if (!any(grepl("offset|~ 0", formulas))) {
    expected$r_squared <- sapply(fits, share)
    expected$delta_r_squared <- c(NA, diff(expected$r_squared))
  }
  errors <- lapply(fits, function(fit) I(unname(sqrt(diag(covariance(case, fit))))))
  c(case, list(expected = expected, estimates = lapply(fits, function(fit) I(unname(coef(fit)))), errors = errors))
}
steps <- c("y ~ x", "y ~ x + g + z", "y ~ x + g + z + x:g + h")
events <- sub("y", "event", steps)
store(list(
  comparison(steps), comparison(steps, weights = "w"), comparison(steps, se = "HC3"),
  comparison(steps, cluster = "site"), comparison(events, family = "binomial"),
  comparison(events, family = "binomial", se = "HC0"), comparison(events, family = "binomial", cluster = "site"),
  comparison(c("y ~ 1", "y ~ x", "y ~ x + gap1", "y ~ x + gap1 + gap2")),
  comparison(c("event ~ x", "event ~ x + gap1"), family = "binomial"),
  comparison(c("cbind(hits, trials - hits) ~ x", "cbind(hits, trials - hits) ~ x + g"), family = "binomial"),
  comparison(c("y ~ g + cell", "y ~ g * cell")), comparison(c("y ~ x + z", "y ~ x + z + total + v")),
  comparison(c("y ~ x", "y ~ poly(x, 2)", "y ~ x + I(x^2) + I(x^3)")),
  comparison(c("y ~ log(k)", "y ~ factor(k)")), comparison(c("y ~ I(x + z)", "y ~ x + z")),
  comparison(c("y ~ I(g == 'c') * x", "y ~ g * x")), comparison(c("y ~ g:x", "y ~ g:x + x + g")),
  comparison(c("y ~ z + offset(x)", "y ~ z + x")), comparison(c("y ~ 0 + x", "y ~ x"))
), "comparison.json")
