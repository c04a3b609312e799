# Simulates linear.csv, and stores R's results for it in linear.json. Run it in this folder.
library(jsonlite)
icuSetCollate(locale = "en_US")
options(useFancyQuotes = TRUE, width = 80)
set.seed(11)
n <- 120
pick <- function(values) sample(rep_len(values, n))
d <- data.frame(
  x = round(rnorm(n, 10, 2), 2), p = round(rlnorm(n, 3, 0.6), 1), b = pick(c(0, 0, 1)),
  g = pick(c("a", "b", "c")), h = pick(c("no", "yes")), k = pick(c(2, 4, 10, 30)),
  t = pick(c(TRUE, FALSE)), arm = pick(c("Drug", "control", "drug", "Placebo", "élan", "B2", "b10")),
  site = pick(sprintf("s%02d", 1:12)), shop = pick(letters[1:9]), w = round(runif(n, 0.2, 3), 2)
)
d$z <- round(0.4 * d$x + rnorm(n, -1, 2), 2)
d$y <- round(with(d, 30 + x + 0.2 * x * z + 2 * log(p) + 3 * (g == "c") + rnorm(n, 0, x / 3)), 2)
d$w0 <- replace(d$w, seq(2, n, 9), 0)
d$gap <- replace(round(rnorm(n), 2), seq(5, n, 7), NA)
d$sum.xz <- d$x + d$z
d$cell <- ifelse(d$g == "c", "u", pick(c("u", "v")))
d$`my var` <- round(rnorm(n), 2)
d$größe <- round(rnorm(n, 170, 8))
write.csv(d, "linear.csv", row.names = FALSE, na = "", quote = FALSE)
d <- read.csv("linear.csv", check.names = FALSE)
center <- function(x) x - mean(x)
new_rows <- c(1, 3, 4, 7)

# slopewise puts the level in brackets.
bracketed <- function(fit) {
  variables <- sapply(as.list(attr(terms(fit), "variables"))[-1], deparse, backtick = TRUE)
  sapply(strsplit(names(coef(fit)), ":"), function(parts) paste(sapply(parts, function(part) {
    size <- max(0, nchar(variables[startsWith(part, variables)]))
    if (size %in% c(0, nchar(part))) part
    else sprintf("%s[%s]", substr(part, 1, size), substring(part, size + 1))
  }), collapse = ":"))
}
named_sum <- function(levels) `colnames<-`(contr.sum(levels), head(levels, -1))
codings <- list(sum = named_sum, helmert = contr.helmert, successive = MASS::contr.sdif,
                polynomial = function(levels) contr.poly(length(levels)))

fit_of <- function(case, data = d) {
  if (!is.null(case$columns)) data <- data[case$columns]
  if (!is.null(case$rows)) data <- data[seq_len(case$rows), ]
  for (name in names(case$reference)) data[[name]] <- relevel(factor(data[[name]]), case$reference[[name]])
  contrasts <- Map(function(name, kind) {
    if (is.list(kind)) do.call(cbind, kind) else codings[[kind]](levels(factor(data[[name]])))
  }, names(case$coding), case$coding)
  call <- call("lm", formula = str2lang(if (is.null(case$in_r)) case$formula else case$in_r), data = quote(data))
  if (!is.null(case$weights)) call$weights <- as.name(case$weights)
  if (length(contrasts)) call$contrasts <- contrasts
  eval(call)
}

case <- function(formula, ...) list(formula = formula, ...)
fits <- c(lapply(c(
  "y ~ 1", "y ~ x", "y ~ x + z + p", "y ~ x * z", "y ~ x:z + z + x", "y ~ x:z", "y ~ x + x:z",
  "y ~ (x + z + b)^2", "y ~ (x + z + g)^3 - x:z:g", "y ~ (x + z) * (g + h)", "y ~ (x + z):(b + p)",
  "y ~ x * z - x", "y ~ x + z - z + x", "y ~ x^2 + z", "y ~ x:x + z", "y ~ 0 + x", "y ~ x + z - 1",
  "y ~ -1 + x + 1", "y ~ g", "y ~ 0 + g", "y ~ 0 + g + h", "y ~ 0 + x + g * h", "y ~ 0 + x:g + h",
  "y ~ 0 + g:h", "y ~ g:h", "y ~ g * h", "y ~ h:g + g", "y ~ g:h + h", "y ~ g * h * t", "y ~ g * x",
  "y ~ x + x:g", "y ~ x:g", "y ~ g + x:g:h", "y ~ g:h + g:t", "y ~ g:h:t + g:h", "y ~ x * g * h - g:h",
  "y ~ g/x", "y ~ g/h", "y ~ g/h/x", "y ~ (g + h)/x", "y ~ g/(x + z)", "y ~ 0 + g/x",
  "y ~ g + x %in% g", "y ~ x %in% (g + h)", "y ~ g * h %in% t", "y ~ t * x", "y ~ 0 + t", "y ~ factor(arm)",
  "y ~ `my var` * h + größe + sum.xz", "größe ~ log(p):`my var`", "y ~ x + gap",
  "log(y) ~ log(p) + log2(x)", "y ~ log10(p) + log1p(k) + log(x, 3)", "sqrt(y) ~ exp(z/4) + abs(z)",
  "y ~ sqrt(p) + I(1/x)", "y ~ x + I(x^2) + I(x^3)", "I(y - x) ~ I(x * z) + I(-z^2) + I(2^-b)",
  "y ~ I((x + z)/2) + I(x - z - p)", "y ~ I(x > 10) * z", "y ~ I(x <= 9 | z >= 4) + I(!t & k != 4)",
  "y ~ I(g == \"b\") + I(k %in% c(2, 30))", "y ~ I((x > 10) * (x - 10)) + x", "scale(y) ~ scale(x) * scale(z)",
  "y ~ scale(x, scale = FALSE) + scale(z, center = FALSE) + scale(p, center = 5, scale = 2)", "y ~ poly(x, 3) + g",
  "y ~ poly(x, 2) * h", "y ~ poly(z, 2, raw = TRUE)", "y ~ poly(log(p), 2):poly(x, 2)", "y ~ factor(k) * x",
  "y ~ as.factor(b) + as.numeric(t)",
  "y ~ factor(g, levels = c(\"c\", \"a\", \"b\"))", "y ~ relevel(factor(g), ref = \"b\") * x",
  "y ~ C(factor(g), helmert)", "y ~ x + offset(z)", "y ~ offset(2 * x) + g + offset(log(p))",
  "y ~ x + z + sum.xz + p", "y ~ sum.xz + x + I(2 * x) + z", "y ~ k + factor(k)", "y ~ g * cell",
  "y ~ site", "y ~ 0 + site + x", "y ~ site + shop + g", "y ~ site * x", "y ~ site/x + shop",
  "y ~ x:site + z:shop", "y ~ site * h", "y ~ site:g + z", "y ~ site + shop + gap + offset(z)"
), case), list(
  # R would learn these two afresh from the new rows, so its predictions are wrong.
  case("y ~ as.numeric(factor(g)) + as.numeric(factor(k))", predicts = FALSE),
  case("y ~ center(x) * I(z - mean(z)) + I(p/sd(p))", predicts = FALSE),
  case("y ~ .", columns = c("x", "g", "y", "my var", "t")),
  case("log(y) ~ .^2 - x:z", columns = c("x", "h", "y", "z")),
  case("y ~ . * h - z", columns = c("x", "h", "y", "z")),
  case("y ~ x * g", weights = "w"), case("y ~ x + z + gap", weights = "w0"),
  case("y ~ 0 + x + offset(z)", weights = "w"), case("y ~ site * x + shop", weights = "w0"),
  case("y ~ g * x", reference = list(g = "c")), case("y ~ site + x", reference = list(site = "s07")),
  case("y ~ g * h", coding = list(g = "sum", h = "sum")), case("y ~ site * x", coding = list(site = "sum")),
  case("y ~ g * x", coding = list(g = "sum"), reference = list(g = "b")),
  case("y ~ g * x", coding = list(g = "helmert")), case("y ~ g/h", coding = list(g = "successive")),
  case("y ~ shop + x", coding = list(shop = "polynomial")),
  case("y ~ g * x", coding = list(g = list(ab = c(-1, 1, 0), c = c(-1, -1, 2) / 3)))
))
fits <- lapply(fits, function(case) {
  fit <- fit_of(case)
  used <- if (is.null(case$weights)) TRUE else weights(fit) > 0
  # R 4.2 counts an offset as explained variation, which R 4.3 put right.
  plain <- fit
  if (!is.null(fit$offset)) plain$fitted.values <- fitted(fit) - fit$offset
  plain$offset <- NULL
  s <- summary(plain)
  table <- cbind(summary(fit)$coefficients[match(names(coef(fit)), rownames(s$coefficients)), , drop = FALSE], confint(fit))
  predicted <- function(kind) {
    new <- d[new_rows, ]
    unname(t(suppressWarnings(predict(fit, new, interval = kind, level = 0.9,
                                      weights = if (is.null(case$weights)) 1 else new[[case$weights]]))))
  }
  c(case, list(
    terms = I(bracketed(fit)), coefficients = unname(t(table)),
    statistics = list(n = nobs(fit), df_residual = fit$df.residual, r_squared = s$r.squared,
      adj_r_squared = s$adj.r.squared, sigma = s$sigma, statistic = c(s$fstatistic, NA)[[1]],
      log_likelihood = logLik(fit)[1], aic = AIC(fit), bic = BIC(fit)),
    fitted = head(unname(fitted(fit)[used])), residuals = head(unname(resid(fit)[used])),
    predictions = if (is.null(case$predicts)) sapply(c("confidence", "prediction"), predicted, simplify = FALSE)
  ))
})

summaries <- lapply(c(lapply(c(
  "y ~ 1", "y ~ x + z", "y ~ x * g", "y ~ 0 + g + gap", "log(y) ~ größe + I(p^2)", "I(y * 1e+06) ~ t + factor(arm)",
  "I(y/1e+05) ~ poly(x, 2)", "y ~ x + z + sum.xz + h", "`my var` ~ p", "y ~ I(x * 1e+07) + I(z/1e+06)"
), case), list(case("y ~ x + h", weights = "w"), case("y ~ x + z", rows = 7), case("y ~ x", rows = 12))), function(case) {
  fit <- fit_of(case)
  names(fit$coefficients) <- bracketed(fit)
  fit$call$data <- NULL
  c(case, text = list(trimws(capture.output(summary(fit)), "right")))
})

# Standardising, as a refit on rescaled variables.
moments <- function(x, w) {
  m <- weighted.mean(x, w)
  c(m, sqrt(sum(w * (x - m)^2) / sum(w) * length(x) / (length(x) - 1)))
}
rescaled <- function(x, w, method, outcome, centre) {
  unit <- if (method == "median_mad") c(median(x), mad(x)) else moments(x, w)
  if (method == (if (outcome) "x" else "y")) return(x)
  if (method == "two_sd" && !outcome) {
    if (length(unique(x)) == 2) return(x)
    unit[2] <- 2 * unit[2]
  }
  (x - centre * unit[1]) / unit[2]
}
standardised <- list()
for (case in list(
  case("y ~ x + z + b"), case("y ~ x * z + g"), case("y ~ x * g + gap"), case("y ~ x + I(x^2) + I(x^3)"),
  case("log(y) ~ log(p) * x * h", in_r = "ly ~ lp * x * h"), case("y ~ 0 + g/x"), case("y ~ site * x"),
  case("y ~ x * z", weights = "w"), case("y ~ x * g", coding = list(g = "sum")),
  case("y ~ x + z + sum.xz"), case("y ~ poly(x, 2) * z", in_r = "y ~ (p1 + p2) * z"),
  case("y ~ 0 + x + z", centre = FALSE), case("y ~ x + x:z", centre = FALSE)
)) for (method in c("variables", "columns", "two_sd", "x", "y", "median_mad")) {
  if (method == "median_mad" && (!is.null(case$weights) || grepl("b$", case$formula))) next
  data <- transform(d, ly = log(y), lp = log(p), p1 = poly(x, 2)[, 1], p2 = poly(x, 2)[, 2])
  frame <- model.frame(original <- fit_of(case, data))
  data <- data[rownames(frame), ]
  w <- if (is.null(case$weights)) rep(1, nrow(data)) else data[[case$weights]]
  variables <- all.vars(terms(original))
  if (method == "columns") {
    if (!attr(terms(original), "intercept")) next
    columns <- apply(model.matrix(original)[, -1], 2, rescaled, w, "variables", FALSE, TRUE)
    fit <- lm(rescaled(frame[[1]], w, "variables", TRUE, TRUE) ~ columns, weights = w)
  } else {
    for (name in Filter(function(name) is.numeric(data[[name]]), variables)) {
      data[[name]] <- rescaled(data[[name]], w, method, name == variables[1], is.null(case$centre))
    }
    fit <- fit_of(case, data)
  }
  table <- cbind(coef(fit), sqrt(diag(vcov(fit))), confint(fit))
  standardised <- c(standardised, list(c(case, method = method, coefficients = list(unname(t(table))))))
}

# Betas, their correlations and Dudgeon's (2017) HC3 interval. Products come from centred variables.
betas <- lapply(c("y ~ x", "y ~ x + z + p + b", "gap ~ x + y", "y ~ x * z"), function(formula) {
  data <- na.omit(d[all.vars(as.formula(formula))])
  fit <- lm(formula, as.data.frame(scale(data, scale = FALSE)))
  x <- model.matrix(fit)[, -1, drop = FALSE]
  y <- data[[1]]
  n <- length(y)
  beta <- coef(lm(formula, as.data.frame(scale(data))))[-1]
  rest <- function(v, j) resid(lm(v ~ 0 + cbind(1, x[, -j])))
  each <- function(f) sapply(seq_len(ncol(x)), f)
  found <- list(estimate = coef(fit)[-1], beta = beta, r = cor(x, y)[, 1], vif = diag(solve(cor(x))),
                partial_r = each(function(j) cor(rest(x[, j], j), rest(y, j))),
                part_r = each(function(j) cor(rest(x[, j], j), y)))
  if (!grepl("*", formula, fixed = TRUE)) {
    z <- scale(x) * sqrt(n / (n - 1))
    zy <- scale(y)[, 1] * sqrt(n / (n - 1))
    influence <- z %*% solve(cor(x)) * drop(zy - z %*% beta) + (z^2 - zy^2) %*% diag(beta, ncol(x)) / 2
    se <- sqrt(colSums((influence / (1 - hatvalues(fit)))^2)) / n
    end <- function(p) {
      margin <- qt(p, fit$df.residual) * se
      if (ncol(x) == 1) tanh(atanh(beta) + margin / (1 - beta^2)) else beta + margin
    }
    found <- c(found, list(beta_se = se, conf_low = end(0.025), conf_high = end(0.975)))
  }
  list(formula = formula, columns = lapply(found, function(v) I(unname(v))))
})

figures <- d[c("x", "y", "z", "p")]
paper <- list(means = lapply(figures, mean), sds = lapply(figures, sd), correlations = unname(cor(figures)))

encoded <- function(x) toJSON(x, digits = I(13), auto_unbox = TRUE, na = "null", null = "null")
listed <- function(cases) paste0("[\n", paste(sapply(cases, encoded), collapse = ",\n"), "\n]")
writeLines(sprintf('{"fits": %s,\n"summaries": %s,\n"standardised": %s,\n"betas": %s,\n"paper": %s,\n"new_rows": %s}',
  listed(fits), listed(summaries), listed(standardised), listed(betas), encoded(paper), encoded(new_rows - 1)), "linear.json")
