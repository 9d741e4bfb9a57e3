"""From `tf` ops to fewer `tf` ops: no calls, and state as values."""
