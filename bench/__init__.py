"""Measures profboard beside the alternatives, and at scale. docs/performance.md explains the method."""
