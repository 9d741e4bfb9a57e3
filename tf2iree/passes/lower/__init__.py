"""From `tf` ops to `linalg`: a rule for each op, and the walk that applies them."""
