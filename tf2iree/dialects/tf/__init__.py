"""What the reader and the passes know about `tf` IR: its calls, regions, effects and variables."""
