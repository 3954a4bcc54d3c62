"""From what a user claims to what must be proved, and back to a result."""
