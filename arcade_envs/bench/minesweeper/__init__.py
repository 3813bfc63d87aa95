"""The tools that only Minesweeper offers: given boards, graded losses, and solvers as entrants."""
