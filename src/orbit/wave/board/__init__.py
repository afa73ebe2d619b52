"""What the wave dashboard shows, and how it keeps up with a broker. No widgets here."""
