"""Analysis results as styled lines, shared by the browser and the commands."""
