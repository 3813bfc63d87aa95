"""What the solver can tell about play: proofs, grades, reviews, and what `bench` needs of this game."""
