"""From pictures to faces: finding them, and describing each as a vector."""
