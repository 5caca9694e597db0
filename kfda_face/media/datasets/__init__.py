"""Labelled samples, from folders, lists, arrays and tables."""
