"""The named pipelines, the targets, and the back end that hands a module to IREE."""
