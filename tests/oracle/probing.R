# Simulates probing.csv, and stores emmeans' answers in probing.json. Run it in this folder.
suppressMessages({library(emmeans); library(sandwich); library(jsonlite)})
set.seed(4)
n <- 160
d <- data.frame(
  x = round(rnorm(n, 10, 2), 2), z = round(rnorm(n), 2), p = round(rlnorm(n, 2, 0.6), 2),
  g = sample(c("a", "b", "c", "d"), n, TRUE, c(4, 3, 2, 2)), h = sample(c("no", "yes"), n, TRUE),
  b = rbinom(n, 1, 0.35), w = round(runif(n, 0.5, 3), 2), school = sample(14, n, TRUE),
  trials = sample(3:9, n, TRUE)
)
signal <- with(d, (x - 10) * (0.3 + 0.5 * z - 0.2 * z^2 + 0.6 * log(p / 7)) - 0.1 * (x - 10)^2 +
  (g == "b") + 2 * (g == "c") * (h == "yes") + (h == "yes") * z + b)
d$y <- round(20 + signal + rnorm(n, 0, 2), 2)
d$event <- rbinom(n, 1, plogis(signal / 2))
d$wins <- rbinom(n, d$trials, plogis(signal / 4))
d$losses <- d$trials - d$wins
d$cell <- ifelse(d$g == "d" & d$h == "yes", NA, d$g)
write.csv(d, "probing.csv", row.names = FALSE, quote = FALSE, na = "")

out <- list()
emm_options(msg.interaction = FALSE)
renamed <- c(
  emmean = "estimate", prob = "estimate", SE = "std_error", p.value = "p_value",
  t.ratio = "statistic", z.ratio = "statistic", lower.CL = "conf_low", upper.CL = "conf_high",
  asymp.LCL = "conf_low", asymp.UCL = "conf_high"
)
tidy <- function(grid, ...) {
  table <- as.data.frame(summary(grid, infer = TRUE, by = NULL, ...))
  names(table) <- sub(".*\\.trend$", "estimate", names(table))
  names(table) <- ifelse(names(table) %in% names(renamed), renamed[names(table)], names(table))
  as.list(table[setdiff(names(table), c("df", "contrast", "null"))])
}
limits <- function(name, value, low, high) {
  setNames(list(value, low, high), paste0(name, c("", "_low", "_high")))
}
typical <- function(v) mean(v) + c(-1, 0, 1) * sd(v)

m <- lm(y ~ g * h + x, d)
out$means <- tidy(emmeans(m, "g"))
out$means_by <- tidy(emmeans(m, "g", by = "h"))
out$means_at <- tidy(emmeans(m, c("g", "x"), at = list(g = c("c", "a"), x = c(8, 12))), level = 0.9)
for (method in c("tukey", "holm", "bonferroni", "sidak", "scheffe", "fdr", "none")) {
  out[[method]] <- tidy(pairs(emmeans(m, "g")), adjust = method)
}
out$cell_pairs <- tidy(pairs(emmeans(m, c("g", "h"))))
simple <- pairs(emmeans(m, "g", by = "h"))
joint <- test(simple, joint = TRUE)
out$simple <- c(tidy(simple, adjust = "holm"), list(
  omnibus_df = rep(joint$df1, each = 6), omnibus_p_value = rep(joint$p.value, each = 6),
  cohens_d = summary(eff_size(emmeans(m, "g", by = "h"), sigma(m), df.residual(m)))$effect.size,
  in_sds = summary(simple)$estimate / sd(d$y)
))
within <- summary(simple, infer = TRUE, adjust = "tukey", level = 0.975)
out$simple_tukey <- list(p_value = pmin(1, 2 * within$p.value), conf_low = within$lower.CL)
out$simple_scheffe <- tidy(simple, adjust = "scheffe", scheffe.rank = 6)
own <- list(first = c(3, -1, -1, -1), second = c(0, 1, -1, 0), level = c(0.5, 0.5, 0, 0))
out$own <- tidy(contrast(emmeans(m, "g", by = "h"), own), adjust = "holm")

m <- lm(y ~ g * h + x, d, weights = w)
out$weighted <- tidy(emmeans(m, "g", at = list(x = weighted.mean(d$x, d$w))))
out$robust <- tidy(pairs(emmeans(m, "g", vcov. = vcovHC(m, "HC3"))))
out$clustered <- tidy(pairs(emmeans(m, "g", vcov. = vcovCL(m, ~school, "HC1"), df = 13)))

m <- lm(y ~ b * x + g, d)
out$binary_means <- tidy(emmeans(m, "b"))
out$binary_held <- tidy(emmeans(m, "g", at = list(b = mean(d$b))))
out$numeric_means <- tidy(emmeans(m, "x", at = list(x = typical(d$x), b = mean(d$b))))

m <- lm(y ~ cell * h, d)
out$empty_means <- tidy(emmeans(m, "cell"))
# emmeans 1.8 would count the three null rows as tests, which p.adjust does not.
simple <- pairs(emmeans(m, "cell", by = "h"))
out$empty_pairs <- tidy(simple, adjust = "none", level = 1 - 0.05 / 9)
out$empty_pairs$p_value <- p.adjust(out$empty_pairs$p_value, "holm")
out$empty_tukey <- tidy(pairs(emmeans(lm(y ~ cell * h, d), "cell", at = list(cell = c("a", "b", "c")))))

m <- lm(log(y) ~ g + log(p) + offset(z / 10), d)
back <- summary(emmeans(m, "g", offset = mean(d$z) / 10), type = "response")
out$logged <- limits("geometric_mean", back$response, back$lower.CL, back$upper.CL)
back <- confint(pairs(emmeans(m, "g")), type = "response")
out$ratios <- limits("ratio", back$ratio, back$lower.CL, back$upper.CL)

s <- transform(d, y = c(scale(y)), x = c(scale(x)), z = c(scale(z)), logp = c(scale(log(p))))
m <- lm(y ~ x * z + g, s)
out$standard_means <- tidy(emmeans(m, "g"))
out$standard_slopes <- tidy(emtrends(m, "z", "x", at = list(z = -1:1), delta.var = 1))[-1]
out$standard_log <- tidy(emtrends(lm(y ~ logp * h, s), "h", "logp", delta.var = 1))
centred <- transform(d, x = x - mean(x), z = z - mean(z))
table <- coef(summary(lm(y ~ x * z + I(x^2) + g * x, centred)))
out$centred <- list(estimate = table[, 1], std_error = table[, 2], p_value = table[, 4])
table <- coef(summary(glm(event ~ x * z, binomial, centred, control = list(epsilon = 1e-14))))
out$centred_logistic <- list(estimate = table[, 1], std_error = table[, 2])

m <- lm(y ~ x * z * h + g, d)
out$three_way <- tidy(emtrends(m, c("z", "h"), "x", at = list(z = typical(d$z)), delta.var = 1))
out$averaged_slopes <- tidy(emtrends(m, "z", "x", at = list(z = c(-1, 2)), delta.var = 1), adjust = "sidak")
out$factor_slopes <- tidy(pairs(emmeans(m, "h", by = "z", at = list(z = c(-1, 2))), reverse = TRUE), adjust = "none")
# emtrends steps forward, so start half a step back. That is exact for a parabola.
m <- lm(y ~ (x + I(x^2)) * h, d)
out$square <- tidy(emtrends(m, c("h", "x"), "x", at = list(x = c(8, 12) - 0.5), delta.var = 1))[-2]
out$poly <- out$square
m <- lm(y ~ log(p) * h, d)
out$log_slopes <- tidy(emtrends(m, "h", "p", at = list(p = mean(d$p) - 5e-5), delta.var = 1e-4))
out$per_log <- tidy(emtrends(m, "h", "log(p)"))

m <- glm(event ~ g + h * x + x * z, binomial, d, control = list(epsilon = 1e-14))
out$chances <- tidy(emmeans(m, "g", by = "h"), type = "response")
odds <- confint(pairs(emmeans(m, "g")), type = "response")
points <- confint(pairs(regrid(emmeans(m, "g"))))
out$odds <- c(
  tidy(pairs(emmeans(m, "g"))), limits("odds_ratio", odds$odds.ratio, odds$asymp.LCL, odds$asymp.UCL),
  limits("points", 100 * points$estimate, 100 * points$asymp.LCL, 100 * points$asymp.UCL)
)
near <- regrid(emmeans(m, "x", by = "z", at = list(x = mean(d$x) + c(-5e-4, 5e-4), z = c(-1, 1))))
points <- confint(contrast(near, list(c(-1e5, 1e5))))
out$logistic_slopes <- c(
  tidy(emtrends(m, "z", "x", at = list(z = c(-1, 1)), delta.var = 1)),
  limits("points", points$estimate, points$asymp.LCL, points$asymp.UCL)
)
m <- glm(cbind(wins, losses) ~ g + x, binomial, d, control = list(epsilon = 1e-14))
out$counted <- tidy(emmeans(m, "g", at = list(x = 10)), type = "response")

# A slope that is a polynomial in the moderator is on the boundary at the roots of another.
roots <- function(m, terms, V = vcov(m), df = df.residual(m)) {
  A <- outer(coef(m)[terms], coef(m)[terms]) - qt(0.975, df)^2 * V[terms, terms]
  found <- polyroot(tapply(A, row(A) + col(A), sum))
  sort(Re(found[abs(Im(found)) < 1e-7]))
}
regions <- function(boundary, v, cases = 1) list(
  boundary = boundary,
  cases_below = sapply(boundary, function(b) sum(cases * (v < b))),
  cases_above = sapply(boundary, function(b) sum(cases * (v > b))),
  inside_data = boundary > min(v) & boundary < max(v)
)
m <- lm(y ~ x * z + g, d)
out$regions <- regions(roots(m, c("x", "x:z")), d$z)
out$regions_clustered <- regions(roots(m, c("x", "x:z"), vcovCL(m, ~school, "HC1"), 13), d$z)
out$regions_log <- regions(exp(roots(lm(y ~ x * log(p), d), c("x", "x:log(p)"))), d$p)
out$regions_root <- regions(roots(lm(y ~ x * sqrt(p), d), c("x", "x:sqrt(p)"))^2, d$p)
m <- lm(y ~ x * (z + I(z^2)), d)
out$regions_square <- regions(roots(m, c("x", "x:z", "x:I(z^2)")), d$z)
out$regions_own <- regions(roots(lm(y ~ x + I(x^2), d), c("x", "I(x^2)")) / 2, d$x)
out$regions_factor <- regions(roots(lm(y ~ h * z, d), c("hyes", "hyes:z")), d$z)
out$regions_three_way <- regions(roots(lm(y ~ x * z * relevel(factor(h), "yes"), d), c("x", "x:z")), d$z)
m <- glm(cbind(wins, losses) ~ h * z, binomial, d, control = list(epsilon = 1e-14))
out$regions_logistic <- regions(roots(m, c("hyes", "hyes:z"), df = Inf), d$z, d$trials)

range <- expand.grid(q = c(0.5, 2, 3.5, 5, 7), means = c(2, 3, 8, 30), df = c(5, 20, 400, Inf))
range$tail <- ptukey(range$q, range$means, range$df, lower.tail = FALSE)
range$critical <- qtukey(0.95, range$means, range$df)
range$df[is.infinite(range$df)] <- NA
out$range <- as.list(range)

lines <- sapply(out, function(table) toJSON(lapply(table, unname), digits = I(13), na = "null"))
writeLines(c("{", paste0('"', names(out), '": ', lines, collapse = ",\n"), "}"), "probing.json")
