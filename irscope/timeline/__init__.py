"""Dumps, arranged into programs and steps."""
