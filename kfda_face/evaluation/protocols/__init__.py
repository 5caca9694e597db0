"""What is trained on and what is scored: samples, splits, pairs and degradations."""
