"""The coefficients and betas, the fit as a whole, and cautions on them."""
