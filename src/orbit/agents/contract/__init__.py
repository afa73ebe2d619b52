"""What an agent's package offers: one module here for each capability."""
