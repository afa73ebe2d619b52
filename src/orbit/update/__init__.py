"""Keep orbit current, from where this copy came and with the installer that put it here."""
