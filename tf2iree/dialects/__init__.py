"""The two dialects that IREE does not know: `tf` and `nn`."""
