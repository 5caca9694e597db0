"""A pile of photos and videos: its index, its groups, and names written back into it."""
