"""What orbit asks of git. Nothing here knows about agents or waves."""
