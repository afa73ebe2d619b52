"""The dashboards. Textual is imported here and nowhere else."""
