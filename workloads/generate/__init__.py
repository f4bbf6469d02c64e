"""Simulates an invented application, and writes what each profiler would have recorded."""
