"""The bootstrap: resample rows, clusters or the signs of residuals, and fit each resample."""
