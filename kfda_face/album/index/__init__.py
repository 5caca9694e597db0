"""Each file's faces, kept so that it is scanned only once."""
