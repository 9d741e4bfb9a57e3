"""Sampling images between their pixels."""
