"""Where episodes are played: in supervised processes, here or on a cluster, and saved as they finish."""
