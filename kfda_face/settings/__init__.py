"""Each setting, declared once, and the presets and files that give them values."""
