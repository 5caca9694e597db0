"""An album that is kept open while its faces are named. It knows nothing of HTTP."""
