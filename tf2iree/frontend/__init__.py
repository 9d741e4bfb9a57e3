"""From model files to `tf` IR. TensorFlow supplies the message types and reads checkpoints."""
