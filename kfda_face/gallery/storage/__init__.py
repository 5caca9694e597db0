"""The model file: its format, its migrations, and writing it safely."""
