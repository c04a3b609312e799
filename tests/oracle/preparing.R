# Writes preparing.json from the simulated examples/survey.csv. Run it in this folder.
library(jsonlite)

raw <- read.csv("../../examples/survey.csv", na.strings = "")
raw$row <- seq_len(nrow(raw))
raw$age[raw$age == -99] <- NA
keep <- raw$age >= 18 & raw$attention == 3
d <- raw[which(keep), ]

words <- c("Never", "Rarely", "Sometimes", "Often", "Always")
stress <- d[paste0("s", 1:5)]
stress$s3 <- 6 - stress$s3
support <- as.data.frame(lapply(d[paste0("f", 1:4)], match, words))
scored <- function(items, fewest) {
  ifelse(rowSums(!is.na(items)) >= fewest, rowMeans(items, na.rm = TRUE), NA)
}
d$stress <- scored(stress, 4)
d$support <- 4 * scored(support, 3)
d$z <- as.numeric(scale(d$stress))
d$year <- factor(d$year, 1:3, c("one", "two", "three"))

reliability <- function(items) {
  items <- na.omit(items)
  found <- suppressWarnings(psych::alpha(items, warnings = FALSE))
  model <- paste("f =~", paste(names(items), collapse = " + "))
  parts <- lavaan::lavInspect(lavaan::cfa(model, items, std.lv = TRUE), "est")
  common <- sum(parts$lambda)^2
  list(
    n = nrow(items), alpha = found$total$raw_alpha, omega = common / (common + sum(parts$theta)),
    item_rest_r = found$item.stats$r.drop, alpha_without = found$alpha.drop$raw_alpha,
    mean = unname(colMeans(items)), sd = unname(sapply(items, sd))
  )
}

columns <- c("stress", "support", "age", "s1")
pairs <- apply(combn(columns, 2), 2, function(pair) {
  test <- cor.test(d[[pair[1]]], d[[pair[2]]], conf.level = 0.9)
  data.frame(
    first = pair[1], second = pair[2], n = test$parameter + 2, estimate = test$estimate,
    statistic = test$statistic, p_value = test$p.value,
    conf_low = test$conf.int[1], conf_high = test$conf.int[2], row.names = NULL
  )
})

fitted <- function(model, rows) {
  table <- unname(coef(summary(model)))
  list(
    estimate = table[, 1], std_error = table[, 2], cooks_d = unname(cooks.distance(model)),
    row = rows[setdiff(seq_along(rows), model$na.action)]
  )
}
long <- d[rep(seq_len(nrow(d)), each = 2), ]
long$time <- factor(rep(c("mood_pm", "mood_am"), nrow(d)), c("mood_pm", "mood_am"))
long$mood <- ifelse(long$time == "mood_am", long$mood_am, long$mood_pm)

logic <- expand.grid(a = c(0, 1, NA), b = c(0, 2.5, NA))
expressions <- c(
  "a > 0 & b > 0", "a > 0 | b > 0", "!(a > 0 & b > 0)", "!a", "is.na(a) | b > 1",
  "ifelse(a == 1, b, -1)", "ifelse(is.na(b), 0, b)", "ifelse(a > 0, NA, b)", "a %in% c(1, NA)",
  "pmin(a, b)", "pmax(a, b)", "round(b)", "round(b / 3, 1)", "floor(-b)", "ceiling(b)",
  "b - mean(b, na.rm = TRUE)", "b / sd(a + b, na.rm = TRUE)", "scale(b, center = 1)",
  "mean(ifelse(a == 1, b + a, NA), na.rm = TRUE) * a"
)

write_json(list(
  excluded = sum(!keep, na.rm = TRUE), missing = sum(is.na(keep)),
  stress = reliability(stress), support = reliability(support),
  unreversed = reliability(d[paste0("s", 1:5)]),
  correlations = as.list(do.call(rbind, pairs)),
  by_year = lapply(
    list(n = length, mean = mean, sd = sd, min = min, max = max),
    function(f) as.vector(tapply(d$stress, d$year, function(x) f(na.omit(x))))
  ),
  wide = fitted(lm(mood_am ~ z + support + year, d), d$row),
  long = fitted(lm(mood ~ time * stress, long), long$row),
  logic = as.list(logic),
  values = sapply(expressions, function(e) as.numeric(eval(parse(text = e), logic)), simplify = FALSE)
), "preparing.json", digits = NA, auto_unbox = TRUE, na = "null")
