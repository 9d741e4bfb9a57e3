"""`tf2iree serve`: TensorFlow Serving's REST API, on the light install."""
