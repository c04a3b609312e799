# What logistic.R, counts.R and categories.R share.

# Estimates, errors, p-values and the ends of intervals, each as a row.
wald <- function(b, se, df = Inf) {
  unname(rbind(b, se, 2 * pt(-abs(b / se), df), b - qt(0.975, df) * se, b + qt(0.975, df) * se))
}

# The ends at which a likelihood ratio, given as a function, reaches its critical value.
ends <- function(ratio, estimate, se) sapply(c(-1, 1), function(side) {
  gap <- function(t) ratio(estimate + side * t * se) - qchisq(0.95, 1)
  estimate + side * se * uniroot(gap, c(0.5, 3), extendInt = "upX", tol = 1e-11)$root
})

profile_ends <- function(m) {
  X <- model.matrix(m)
  offset <- if (is.null(m$offset)) 0 else m$offset
  sapply(seq_len(ncol(X)), function(j) ends(function(value) suppressWarnings(
    glm.fit(X[, -j, drop = FALSE], m$y, m$prior.weights, offset = offset + value * X[, j],
            family = m$family, control = m$control)
  )$deviance - m$deviance, coef(m)[[j]], sqrt(vcov(m)[j, j])))
}

# A function's values and their errors, as two rows, by finite differences in the coefficients.
delta <- function(f, b, V) {
  steps <- diag(1e-4 * sqrt(diag(V)), length(b))
  gradient <- matrix(apply(steps, 1, function(s) (f(b + s) - f(b - s)) / 2 / sum(s)), ncol = length(b))
  unname(rbind(c(f(b)), sqrt(rowSums(gradient %*% V * gradient))))
}

# A model's columns and offset for any rows.
design <- function(m, data) {
  rhs <- delete.response(terms(m))
  frame <- model.frame(rhs, data, xlev = m$xlevels)
  list(X = model.matrix(rhs, frame), offset = if (is.null(model.offset(frame))) 0 else model.offset(frame))
}

# Average marginal effects, by finite differences in the data. `average` gives the mean prediction
# from the coefficients and a design.
average_effects <- function(m, data, b, V, average, skipped = NULL) {
  change <- function(name, from, to, size = 1) {
    sides <- lapply(list(from, to), function(value) {
      design(m, replace(data, name, list(rep_len(value, nrow(data)))))
    })
    delta(function(b) (average(b, sides[[2]]) - average(b, sides[[1]])) / size, b, V)
  }
  found <- list()
  for (name in setdiff(all.vars(delete.response(terms(m))), skipped)) {
    values <- data[[name]]
    if (is.character(values)) {
      for (level in sort(unique(values))[-1]) {
        found[[sprintf("%s[%s]", name, level)]] <- change(name, min(values), level)
      }
    } else if (all(values %in% 0:1)) {
      found[[name]] <- change(name, 0, 1)
    } else {
      found[[name]] <- change(name, values - 1e-4, values + 1e-4, 2e-4)
    }
  }
  found
}

mean_response <- function(m) function(b, rows) {
  weighted.mean(m$family$linkinv(drop(rows$X %*% b) + rows$offset), m$prior.weights)
}

# From emmeans: estimates, errors and the ends of intervals, each as a row.
emmeans_rows <- function(found, ...) {
  table <- summary(found, infer = TRUE, ...)
  unname(t(table[match("SE", names(table)) + c(-1, 0, 2, 3)]))
}
