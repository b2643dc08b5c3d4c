"""What the keys do. Each imports its own analysis when it is used, to keep start-up short."""
