"""Tensor lists as rules see them, and how they travel through loops and branches."""
