"""Views of what a method has learnt, and of where it fails."""
