"""What the user says about faces: giving it, finding the face again, and learning from it."""
