"""Face regions as photo libraries keep them."""
