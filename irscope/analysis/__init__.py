"""Questions about a timeline: diff, search, blame, compare and op counts."""
