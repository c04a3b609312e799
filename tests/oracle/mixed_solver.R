# Simulates mixed_solver.csv and stores R's results in mixed_solver.json. Run it from this folder.
suppressMessages({library(jsonlite); library(lmerTest)})
set.seed(2718)
g <- rep(1:18, sample(4:24, 18, TRUE))
n <- length(g)
code <- function(values) as.integer(factor(values)) - 1
d <- data.frame(
  g = g - 1, inner = code(3 * g + sample(0:2, n, TRUE)), item = code(sample(11, n, TRUE)),
  day = code(sample(6, n, TRUE)), x = round(rnorm(n, 1), 2), v = rbinom(n, 1, 0.4),
  b = round(rnorm(18), 2)[g], w = round(runif(n, 0.3, 3), 2), trials = sample(1:9, n, TRUE),
  o = round(rnorm(n, 0, 0.4), 2)
)
d$innermost <- code(2 * d$inner + sample(0:1, n, TRUE))
effect <- function(codes, sd) rnorm(max(codes) + 1, 0, sd)[codes + 1]
fixed <- with(d, 0.4 * x - 0.5 * v + 0.3 * b)
eta <- fixed + with(d, effect(g, 1) + x * effect(g, 0.6) + effect(inner, 0.7) +
  effect(innermost, 0.5) + effect(item, 0.7) + v * effect(item, 0.8) + effect(day, 0.5))
d$y <- round(5 + eta + rnorm(n, 0, 0.8), 3)
d$tied <- round(fixed + effect(d$g, 1) * (1 + d$x / 2) + rnorm(n), 3)
d$flat <- round(fixed + (noise <- rnorm(n)) - 0.8 * ave(noise, g), 3)
d$event <- rbinom(n, 1, plogis(eta))
d$share <- rbinom(n, d$trials, plogis(eta)) / d$trials
d$count <- rpois(n, exp(1 + eta / 2 + d$o))
write.csv(d, "mixed_solver.csv", row.names = FALSE, quote = FALSE)
d <- read.csv("mixed_solver.csv")

tight <- list(rhoend = 1e-10, maxfun = 1e5)
rows <- rbind(c(0, 1, 0, 0), c(0, 0, 1, 0), c(0, 0, 0, 1), c(1, 2, 0.5, -1))
formula_of <- function(case) as.formula(paste(
  case$y, "~ x + v + b", if (!is.null(case$offset)) "+ offset(o)", "+",
  paste0("(", case$random, ")", collapse = " + ")
))
weights_of <- function(case) if (!is.null(case$weights)) as.name(case$weights)

# lme4 sorts the terms by their number of groups, so each is found again by its names.
terms_of <- function(m, case) lapply(case$random, function(text) {
  parts <- strsplit(text, " | ", fixed = TRUE)[[1]]
  names <- colnames(model.matrix(as.formula(paste("~", parts[1])), d))
  own <- which(names(m@cnms) == parts[2] & sapply(m@cnms, identical, names))
  effects <- as.data.frame(ranef(m, condVar = TRUE))
  pick <- function(what) lapply(names, function(name) {
    effects[effects$grpvar == parts[2] & effects$term == name, what]
  })
  covariance <- VarCorr(m)[[own]][, , drop = FALSE]
  z <- model.matrix(as.formula(paste("~", parts[1])), d)
  list(
    covariance = unname(covariance), modes = pick("condval"), sds = pick("condsd"),
    variance = weighted.mean(rowSums(z %*% covariance * z), weights(m))
  )
})
common <- function(m, case) c(case, list(
  values = unname(fixef(m)), log_likelihood = c(logLik(m)), singular = isSingular(m),
  fixed_variance = c(cov.wt(model.matrix(m) %*% fixef(m), weights(m), method = "ML")$cov) *
    n / (n - 1),
  terms = terms_of(m, case)
))

linear <- function(...) {
  case <- list(...)
  control <- lmerControl("bobyqa", optCtrl = tight)
  m <- eval(bquote(
    lmer(.(formula_of(case)), d, is.null(case$ml), control, weights = .(weights_of(case)))
  ))
  joint <- lapply(list(1:3, 3:4, 2), function(k) contestMD(m, rows[k, , drop = FALSE]))
  c(common(m, case), list(
    sigma = sigma(m), covariance = unname(as.matrix(vcov(m))),
    df = unname(coef(summary(m))[, "df"]), row_df = apply(rows, 1, function(l) contest1D(m, l)$df),
    f = sapply(joint, `[[`, "F value"), f_df = sapply(joint, `[[`, "DenDF")
  ))
}

laplace <- function(...) {
  case <- list(...)
  control <- glmerControl("bobyqa", optCtrl = tight, tolPwrss = 1e-13)
  call <- bquote(glmer(.(formula_of(case)), d, .(case$family), control, weights = .(weights_of(case))))
  m <- eval(call)
  call$devFunOnly <- TRUE
  # The deviance is even about a variance of zero, so its Hessian is good there too.
  hessian <- numDeriv::hessian(
    function(step, deviance, at) deviance(at + step), numeric(length(getME(m, "theta")) + 4),
    method.args = list(eps = 0.02, r = 3), deviance = eval(call), at = c(getME(m, "theta"), fixef(m))
  )
  own <- tail(seq_len(nrow(hessian)), 4)
  c(common(m, case), list(covariance = 2 * solve(hessian)[own, own]))
}

results <- suppressMessages(list(
  rows = rows,
  linear = list(
    linear(y = "y", random = list("1 | g")),
    linear(y = "y", random = list("1 + x | g")),
    linear(y = "y", random = list("1 + x | g"), ml = TRUE),
    linear(y = "y", random = list("1 + x | g"), weights = "w", offset = "o"),
    linear(y = "y", random = list("1 | g", "0 + x | g")),
    linear(y = "y", random = list("1 | g", "1 | inner", "1 | innermost")),
    linear(y = "y", random = list("1 + x | g", "1 | inner"), weights = "w", ml = TRUE),
    linear(y = "y", random = list("1 | item", "1 | g")),
    linear(y = "y", random = list("1 + x | g", "1 + v | item")),
    linear(y = "y", random = list("1 + x | g", "1 | inner", "1 + v | item", "1 | day")),
    linear(y = "flat", random = list("1 | g")),
    linear(y = "flat", random = list("1 | g", "1 | inner", "1 | item")),
    linear(y = "tied", random = list("1 + x + v | g"))
  ),
  laplace = list(
    laplace(y = "event", family = "binomial", random = list("1 | g")),
    laplace(y = "event", family = "binomial", random = list("1 | g", "1 | item")),
    laplace(y = "event", family = "binomial", random = list("1 | g", "0 + b | day")),
    laplace(y = "share", family = "binomial", weights = "trials", random = list("1 + x | g")),
    laplace(y = "count", family = "poisson", offset = "o", random = list("1 | g", "1 | inner")),
    laplace(
      y = "count", family = "poisson", offset = "o",
      random = list("1 + x | g", "1 | inner", "1 + v | item", "1 | day")
    )
  )
))
writeLines(toJSON(results, digits = I(11), auto_unbox = TRUE), "mixed_solver.json")
