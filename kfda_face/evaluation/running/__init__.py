"""Fit and score configs on splits, sharing all the work that they can."""
