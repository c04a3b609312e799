# Simulates grouped.csv and stores R's results in grouped.json. Run it from this folder.
suppressMessages({library(jsonlite); library(lmerTest); library(emmeans); library(fixest); library(splines)})
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE)
setFixest_notes(FALSE)
set.seed(2611)
n <- 300
person <- sort(c(1:30, sample(28, n - 30, TRUE)))
item <- sample(12, n, TRUE)
d <- data.frame(
  id = person, school = paste0("s", (person - 1) %/% 3), class = c("p", "q", "r")[person %% 3 + 1],
  item = paste0("i", letters[item]), wave = sample(2001:2005, n, TRUE),
  x = round(rnorm(n, 10, 2) + rnorm(30)[person], 1), z = round(exp(rnorm(n, 1, 0.4)), 2),
  age = round(rnorm(30, 40, 9))[person], arm = sample(rep(c("no", "yes"), 15))[person],
  g = sample(c("a", "b", "c"), n, TRUE), w = sample(1:3, n, TRUE), v = round(runif(n, 0.3, 3), 2),
  trials = sample(3:9, n, TRUE), floor = pmax(0, round(rnorm(n, 0, 3))), top = pmin(5, sample(9, n, TRUE))
)
level <- rnorm(30)[person] + rnorm(10)[(person - 1) %/% 3 + 1] + 0.7 * rnorm(12)[item]
eta <- with(d, level + (x - 10) * (0.4 + 0.4 * rnorm(30)[person] + 0.025 * (age - 40)) +
  (g == "b") * (0.8 + rnorm(30)[person]) + (g == "c") * rnorm(30)[person] + 0.5 * (arm == "yes"))
d$y <- round(20 + eta + rnorm(n), 2)
d$event <- rbinom(n, 1, plogis(0.8 * eta))
d$wins <- rbinom(n, d$trials, plogis(0.5 * eta))
d$losses <- d$trials - d$wins
d$count <- rpois(n, d$v * exp(0.5 + 0.3 * eta))
d$gappy <- replace(d$z, c(sample(n, 25), which(person == 4)), NA)
d$who <- replace(d$id, sample(n, 15), NA)
# Two sets of people who share no shop.
d$shop <- item %% 4 + 4 * (person > 15)
write.csv(d, "grouped.csv", row.names = FALSE, quote = FALSE, na = "")

between <- function(x, id) ave(x, id)
within <- function(x, id) x - ave(x, id)
numbers <- function(table) unname(t(as.matrix(table)))
each <- function(cases, measure) lapply(cases, function(case) c(case, measure(case)))
case <- function(formula, ...) list(formula = formula, ...)
new <- d[c(1, 50, 120, 200, 290), ]

mixed <- function(case, data = d) {
  tight <- list(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-11, maxfun = 1e5))
  call <- if (is.null(case$family)) {
    bquote(lmer(.(as.formula(case$formula)), .(data), REML = .(!isFALSE(case$reml)),
                control = .(do.call(lmerControl, tight))))
  } else {
    bquote(glmer(.(as.formula(case$formula)), .(data), .(case$family),
                 control = .(do.call(glmerControl, c(tight, tolPwrss = 1e-13)))))
  }
  if (!is.null(case$weights)) call$weights <- as.name(case$weights)
  suppressMessages(eval(call))
}

# Nakagawa's shares, with Johnson's mean variance for random slopes. A row counts by its weight.
shares <- function(m, case) {
  w <- weights(m)
  fixed <- cov.wt(getME(m, "X") %*% fixef(m), w, method = "ML")$cov[1] * nobs(m) / (nobs(m) - 1)
  random <- sigma(m)^2 * weighted.mean(colSums((getME(m, "Lambdat") %*% getME(m, "Zt"))^2), w)
  residual <- switch(c(case$family, "gaussian")[1], gaussian = sigma(m)^2 / mean(w), binomial = pi^2 / 3,
                     poisson = log1p(1 / mean(getME(m, "y"))))
  list(marginal_r_squared = fixed / (fixed + random + residual), icc = random / (random + residual),
       conditional_r_squared = (fixed + random) / (fixed + random + residual))
}

# lmerTest tests a factor where a number that it multiplies is 0. As for lm, type II here follows
# marginality, and type III takes the numbers at their means. Terms are adjusted under the weights.
f_tests <- function(m, case) {
  X <- model.matrix(m)
  has <- attr(terms(m), "factors") > 0
  own <- seq_len(ncol(has))
  adjusted <- function(term, absent) {
    place <- order((attr(X, "assign") == term) + 2 * attr(X, "assign") %in% absent)
    triangle <- chol(crossprod(X[, place] * sqrt(weights(m))))
    contestMD(m, (triangle / diag(triangle))[attr(X, "assign")[place] == term, order(place), drop = FALSE])
  }
  second <- anova(m, type = 2)
  for (term in own) {
    wider <- setdiff(which(colSums(has[has[, term], , drop = FALSE]) == sum(has[, term])), term)
    if (length(wider)) second[term, ] <- adjusted(term, wider)
  }
  first <- if (is.null(case$weights)) anova(m, type = 1) else {
    do.call(rbind, lapply(own, function(term) adjusted(term, own[own > term])))
  }
  centred <- if (grepl("*", case$formula, fixed = TRUE)) transform(d, x = x - mean(x), age = age - mean(age)) else d
  lapply(list(first, second, anova(mixed(case, centred), type = 3)), function(table) numbers(table[3:6]))
}

fits <- each(list(
  case("y ~ x * arm + g + (1 | id)"), case("y ~ x * age + g + (x | id)"),
  case("y ~ x * age + g + (x | id)", reml = FALSE), case("y ~ x + g + (x || id)"),
  case("y ~ g * arm + x + (g | id)"), case("y ~ x + arm + (1 | school/class)"),
  case("y ~ x * g + (x | id) + (1 | item)"), case("y ~ x + g + (x | id)", weights = "v"),
  case("y ~ x + offset(z) + (1 | id)"), case("y ~ x + gappy + (1 | who)"),
  case("y ~ within(x, id) + between(x, id) + (within(x, id) | id)"),
  case("y ~ ns(x, 3) + g + (1 | id)"), case("y ~ 0 + g + x + (0 + x | id)"),
  case("z ~ x + g + (1 | id) + (1 | wave)"),
  case("event ~ x + g + (1 | id)", family = "binomial"),
  case("event ~ x + arm + (1 | id) + (1 | item)", family = "binomial"),
  case("cbind(wins, losses) ~ I(x - 10) + g + (I(x - 10) | id)", family = "binomial"),
  case("count ~ x + g + offset(log(v)) + (1 | school/class)", family = "poisson")
), function(case) {
  m <- mixed(case)
  parts <- as.data.frame(VarCorr(m))
  effects <- as.data.frame(ranef(m))
  c(
    list(
      coefficients = numbers(coef(summary(m))),
      statistics = c(list(n = nobs(m), log_likelihood = as.numeric(logLik(m)), aic = AIC(m), bic = BIC(m)),
                     shares(m, case)),
      sds = I(parts$sdcor[is.na(parts$var2)]), correlations = I(parts$sdcor[!is.na(parts$var2)]),
      fitted = unname(fitted(m)[1:12])
    ),
    if (!grepl("within|gappy", case$formula)) list(
      known = unname(predict(m, new, type = "response")),
      unknown = unname(predict(m, new, re.form = NA, type = "response"))
    ),
    if (!grepl("school|wave|\\|\\|", case$formula)) list(effects = numbers(effects[c("condval", "condsd")])),
    if (is.null(case$family) && !grepl("~ 0", case$formula)) list(
      anova = f_tests(m, case)
    )
  )
})

margins <- each(list(
  case("y ~ x * g + arm + (x | id)"), case("y ~ x * g + g * arm + (1 | id) + (1 | item)", weights = "v"),
  case("event ~ x * g + arm + (1 | id)", family = "binomial")
), function(case) {
  m <- mixed(case)
  shown <- function(found, ...) {
    table <- summary(found, infer = TRUE, ...)
    numbers(table[match("SE", names(table)) + c(-1, 0, 2, 3)])
  }
  at <- list(x = weighted.mean(d$x, weights(m)))
  means <- emmeans(m, "g", at = at, data = d)
  list(
    means = shown(means, type = "response"), differences = shown(pairs(means)),
    arms = shown(pairs(emmeans(m, "arm", at = at, data = d))),
    contrasts = shown(contrast(means, list(one = c(2, -1, -1)))),
    slopes = shown(emtrends(m, "g", var = "x", data = d))
  )
})

comparisons <- each(list(
  list(formulas = c("y ~ x + (1 | id)", "y ~ x + g + (1 | id)", "y ~ x + g + (x | id)")),
  list(formulas = c("event ~ x + (1 | id)", "event ~ x + g + (1 | id) + (1 | item)"), family = "binomial")
), function(case) {
  models <- lapply(case$formulas, function(f) mixed(list(formula = f, family = case$family, reml = FALSE)))
  table <- eval(as.call(c(quote(anova), lapply(seq_along(models), function(i) bquote(models[[.(i)]])))))
  list(aic = table$AIC, steps = numbers(table[-1, c("Chisq", "Df", "Pr(>Chisq)")]))
})

errors <- list(list(), list(se = "HC1"), list(cluster = I("id")), list(cluster = I("school")),
               list(cluster = I("item")), list(cluster = I(c("id", "wave"))),
               list(cluster = I(c("school", "item")), weights = "v"), list(weights = "v"))
designs <- c("y ~ x + g | id", "y ~ x * z | id + wave", "y ~ x + g | id + item + wave",
             "y ~ x + gappy | id^wave + item", "y ~ x + age + z | id + shop")
absorbed <- each(unlist(lapply(designs, function(f) lapply(errors, function(e) c(case(f), e))), FALSE), function(case) {
  vcov <- if (!is.null(case$cluster)) reformulate(case$cluster) else if (is.null(case$se)) "iid" else "hetero"
  m <- suppressMessages(feols(as.formula(case$formula), d, vcov = vcov, fixef.tol = 1e-11,
                              weights = reformulate(c(case$weights, "I(v^0)")[1])))
  list(
    terms = gsub("^g(.)$", "g[\\1]", names(coef(m))), coefficients = numbers(cbind(coeftable(m), confint(m))),
    statistics = list(n = nobs(m), r_squared = r2(m, "r2")[[1]], adj_r_squared = r2(m, "ar2")[[1]],
                      within_r_squared = r2(m, "wr2")[[1]]),
    fitted = fitted(m)[1:6]
  )
})

outside <- data.frame(x = c(-5, 4, 10.05, 30), floor = c(-2, 0, 1.5, 20), top = c(0, 2.5, 5, 9), z = 3, gappy = 3, g = "b")
splines <- each(list(
  case("y ~ ns(x, 1)"), case("y ~ ns(x, df = 4) + g"), case("y ~ ns(floor, 3)"), case("y ~ ns(top, 3)"),
  case("y ~ ns(x, 3) + gappy"), case("y ~ ns(x, 3, Boundary.knots = c(8, 14))"), case("y ~ ns(floor, 5)"), case("y ~ ns(x, 3) * g"), case("y ~ ns(x, 2) * ns(log(z), 2)"),
  case("y ~ ns(x, knots = c(9, 11), Boundary.knots = c(7, 13))"), case("y ~ ns(x, 3)", weights = "v"),
  case("event ~ ns(x, 3) + g", family = "binomial"), case("wins ~ ns(x, 2) * z", family = "poisson", se = "classical")
), function(case) {
  # The knots come from the rows fitted, where R would also use the incomplete ones.
  rows <- na.omit(d[c("v", all.vars(as.formula(case$formula)))])
  call <- bquote(glm(.(as.formula(case$formula)), .(c(case$family, "gaussian")[1]), rows, epsilon = 1e-10))
  if (!is.null(case$weights)) call$weights <- quote(v)
  if (!is.null(case$family)) call$start <- unname(coef(eval(call)))
  m <- eval(call)
  c(list(fitted = unname(fitted(m)[1:12])), if (!anyNA(coef(m))) list(
    coefficients = numbers(coef(summary(m))[, 1:2]),
    outside = with(predict(m, outside, se.fit = TRUE), {
      half <- se.fit * qt(0.975, if (is.null(case$family)) m$df.residual else Inf)
      numbers(cbind(fit, fit - half, fit + half))
    })
  ))
})

write_json(list(fits = fits, margins = margins, comparisons = comparisons, absorbed = absorbed,
                splines = splines, outside = as.list(outside)),
           "grouped.json", digits = I(10), auto_unbox = TRUE)
