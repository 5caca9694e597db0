"""Who each face is: verdicts, groups, tracks and questions."""
