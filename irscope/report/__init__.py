"""Answers that leave irscope: Markdown for an issue, and one HTML page of a timeline."""
