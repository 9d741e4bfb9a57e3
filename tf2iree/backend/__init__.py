"""The targets, and the driver that hands a module to IREE."""
