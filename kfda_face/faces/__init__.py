"""From files to descriptors: listing, reading, finding, aligning and describing faces."""
