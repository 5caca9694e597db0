"""Turns records into tables, files and pictures. Fits nothing."""
