"""Synthetic profiler output, and the generator that writes it."""
