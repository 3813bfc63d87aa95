"""What only Minesweeper replays have: other programs' games, odds and reviews."""
