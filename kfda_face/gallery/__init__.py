"""The enrolled people: their model, its file, and training, enrolling and identifying."""
