"""Mistakes in a labelled data set."""
