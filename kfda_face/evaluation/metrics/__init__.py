"""Scores, the rates that are read from them, and tests of significance."""
