"""What is certain in a position, and the exact count of its layouts."""
