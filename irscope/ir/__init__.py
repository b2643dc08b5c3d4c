"""The text of an IR language: outline, aliases, value names, constants and tokens."""
