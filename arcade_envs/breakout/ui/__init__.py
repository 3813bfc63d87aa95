"""Pictures, and a person's controls."""
