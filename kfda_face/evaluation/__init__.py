"""Protocols, metrics and tuning. Returns records and prints nothing."""
