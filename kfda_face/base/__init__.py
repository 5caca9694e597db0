"""What every layer needs: arrays, errors, text, safe writes and workers."""
