"""Least squares on cross-products, with QR and refinement where they are not enough."""
