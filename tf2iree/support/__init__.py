"""What every part needs: files, dtypes, spelling, and a quiet import of TensorFlow."""
