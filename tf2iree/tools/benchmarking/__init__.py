"""Times a model beside TensorFlow and the other runtimes that are installed."""
