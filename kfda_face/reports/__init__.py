"""Formats records as tables, files and pictures. Computes nothing."""
