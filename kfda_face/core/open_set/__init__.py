"""Telling enrolled people from strangers: similarity, the threshold and its calibration."""
