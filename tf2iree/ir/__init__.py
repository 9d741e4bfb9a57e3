"""Walking, matching and rewriting IR."""
