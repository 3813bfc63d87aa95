"""Reviews in words."""

from collections import Counter
from collections.abc import Sequence

from arcade_envs.minesweeper.analysis.review import Move, Review

_CAUSES = {
    "forced": "a forced guess",
    "needless": "a needless guess",
    "tangled": "a move too tangled to count",
}


def percent(chance: float) -> str:
    """Rounding never makes a chance look certain."""
    if 0 < chance < 0.001 or 0.999 < chance < 1:
        return "<0.1%" if chance < 0.5 else ">99.9%"
    return f"{chance:.1%}".replace(".0%", "%")


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"


def words_on(move: Move) -> str:
    if move.risk is None or move.least_risk is None:
        return "Too tangled to count"
    if move.kind == "safe":
        return "Certainly safe"
    if move.risk == 1:
        return "A certain mine"
    if move.kind == "needless":
        return f"A needless guess at {percent(move.risk)}: another cell was safe"
    return f"A forced guess at {percent(move.risk)}; the least risk was {percent(move.least_risk)}"


def verdict(review: Review) -> str:
    """In a few words."""
    if (fatal := review.fatal_move) is None:
        return f"{review.outcome.capitalize()}, with a {percent(review.survival)} chance of surviving"
    if fatal.risk == 1:
        return "Lost to a certain mine"
    risk = "" if fatal.risk is None else f" at {percent(fatal.risk)}"
    return f"Lost to {_CAUSES[fatal.kind]}{risk}"


def describe(review: Review, every_move: bool = False) -> str:
    facts = [f"{review.rows} x {review.cols}", counted(review.mines, "mine")]
    facts += [] if review.three_bv is None else [f"3BV {review.three_bv:,}"]
    facts.append(review.outcome + ("" if review.seconds is None else f" after {review.seconds:.2f} s"))
    lines = [f"Player: {printable(review.player)}"] * bool(review.player) + [", ".join(facts), ""]
    rows = [_row(n, move) for n, move in enumerate(review.moves, 1) if every_move or move.kind != "safe"]
    if rows:
        lines += ["reveal   row   col    risk   least", *rows, ""]
    return "\n".join([*lines, _tally([review]), _answer(review)])


def sum_up(reviews: Sequence[tuple[str, Review]]) -> str:
    lines = ["result      needless  forced  survival  file"]
    lines += [
        f"{each.outcome:<10}{each.count('needless'):>10}{each.count('forced'):>8}"
        f"{percent(each.survival):>10}  {printable(name)}"
        for name, each in reviews
    ]
    games = [each for _, each in reviews]
    outcomes = Counter(each.outcome for each in games)
    causes = Counter(each.fatal_move.kind for each in games if each.fatal_move)
    results = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    lines += ["", f"{counted(len(games), 'game')}: {results}.", _tally(games)]
    if causes:
        lines.append(f"Losses: {', '.join(f'{n:,} to {_CAUSES[kind]}' for kind, n in causes.most_common())}.")
    return "\n".join(lines)


def printable(text: str) -> str:
    """A name from a file must not steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _row(number: int, move: Move) -> str:
    risk, least = ("?" if chance is None else percent(chance) for chance in (move.risk, move.least_risk))
    remark = move.kind + ", hit a mine" * move.hit_mine
    return f"{number:>6}{move.row:>6}{move.col:>6}{risk:>8}{least:>8}  {remark}"


def _tally(reviews: Sequence[Review]) -> str:
    kinds = Counter(move.kind for review in reviews for move in review.moves)
    guesses = (counted(kinds[kind], f"{kind} guess", "es") for kind in ("needless", "forced"))
    tangled = f", and {kinds['tangled']:,} too tangled to count" * bool(kinds["tangled"])
    return f"{counted(kinds.total(), 'reveal')}: {kinds['safe']:,} safe, {', '.join(guesses)}{tangled}."


def _answer(review: Review) -> str:
    counted_ones = "all that could be counted" if review.count("tangled") else "them all"
    survival = f"The chance of surviving {counted_ones} was {percent(review.survival)}."
    fatal = review.fatal_move
    if fatal is None or fatal.risk is None or fatal.least_risk is None:
        return survival
    if fatal.kind == "needless":
        return f"{survival}\nWrong: the last move risked {percent(fatal.risk)}, and another cell was safe."
    if fatal.risk == 1:
        return f"{survival}\nWrong: no cell was safe, but the last move was on a certain mine."
    safer = percent(fatal.least_risk) != percent(fatal.risk)
    choice = f", where another cell risked {percent(fatal.least_risk)}" if safer else ", the least on offer"
    return f"{survival}\nUnlucky: no cell was safe. The last move risked {percent(fatal.risk)}{choice}."
