"""The file format. Nothing here imports TensorFlow or the compiler."""
