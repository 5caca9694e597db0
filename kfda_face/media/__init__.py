"""From what a user passes to pictures and labels. Nothing here knows what a face is."""
