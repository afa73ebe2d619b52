"""One module per program that can open a tab or a window, and find it again."""
