"""A table as an HTML report, and its first rows as markdown."""
