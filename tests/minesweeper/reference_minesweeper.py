"""Minesweeper in plain Python on a known board, written from the rules and sharing no code with ours."""


class Reference:
    def __init__(self, board, weights):
        self.rows, self.cols = board.shape
        self.cells = [(row, col) for row in range(self.rows) for col in range(self.cols)]
        self.mines = {cell for cell in self.cells if board[cell]}
        self.opened, self.flags, self.questions = set(), set(), set()
        self.weights = weights

    def around(self, cell):
        block = [(cell[0] + down, cell[1] + right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
        return [(r, c) for r, c in block if (r, c) != cell and 0 <= r < self.rows and 0 <= c < self.cols]

    def count(self, cell, among):
        return sum(other in among for other in self.around(cell))

    def is_blank(self, cell):
        return not (cell in self.opened or cell in self.flags or cell in self.questions)

    def code(self, cell):
        if cell in self.opened:
            return 12 if cell in self.mines else self.count(cell, self.mines)
        return 10 if cell in self.flags else 11 if cell in self.questions else 9

    def grid(self):
        return [[self.code((row, col)) for col in range(self.cols)] for row in range(self.rows)]

    @property
    def lost(self):
        return bool(self.opened & self.mines)

    @property
    def won(self):
        return not self.lost and len(self.opened) + len(self.mines) == len(self.cells)

    def changes_something(self, move, cell):
        if move == 0:
            return self.is_blank(cell)
        if move == 1:
            return cell not in self.opened and not (
                self.is_blank(cell) and len(self.flags) == len(self.mines)
            )
        satisfied = 1 <= self.code(cell) <= 8 and self.count(cell, self.flags) == self.code(cell)
        return satisfied and any(map(self.is_blank, self.around(cell)))

    def play(self, move, cell):
        """Make the move and return its reward."""
        if not self.changes_something(move, cell):
            return self.weights["reward_idle"]
        before = len(self.opened - self.mines)
        if move == 1:
            self.mark(cell)
        else:
            self.reveal([cell] if move == 0 else list(filter(self.is_blank, self.around(cell))))
        gained = len(self.opened - self.mines) - before
        reward = self.weights["reward_progress"] * gained / (len(self.cells) - len(self.mines))
        if self.lost:
            return reward + self.weights["reward_loss"]
        return reward + self.weights["reward_safe"] * (gained > 0) + self.weights["reward_win"] * self.won

    def mark(self, cell):
        if cell in self.flags:
            self.flags.remove(cell)
            self.questions.add(cell)
        elif cell in self.questions:
            self.questions.remove(cell)
        else:
            self.flags.add(cell)

    def reveal(self, waiting):
        while waiting:
            cell = waiting.pop()
            if cell not in self.opened and cell not in self.flags:
                self.opened.add(cell)
                self.questions.discard(cell)
                if self.code(cell) == 0:
                    waiting += self.around(cell)
