"""What the dashboard can do besides listing: one module for each feature.

Each has `install(dashboard)`, which is called once the first frame is drawn. Keep what it
imports at the top light, and import a dialog's widgets when it opens.
"""
