"""MBF, as bytes or as hex pairs: width, height, two bytes of mine count, then x and y of each mine."""

import re
import struct

import numpy as np

from arcade_envs.minesweeper.formats.lines import Line, decode, numbered_lines

_HEADER_BYTES = 4
_MAX_BYTES = _HEADER_BYTES + 2 * 0xFFFF
_PAIR = re.compile(r"(?:0x)?([0-9a-f]{2})", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


def is_binary(data: bytes) -> bool:
    """Whether these are the bytes of an MBF, sound or broken, and not text."""
    cols, rows, mines = _header(data)
    return is_sound(data) or (
        mines < rows * cols and bool(_CONTROL_CHARACTER.search(decode(data[:_HEADER_BYTES])))
    )


def is_sound(data: bytes) -> bool:
    try:
        from_bytes(data)
    except ValueError:
        return False
    return True


def _header(data: bytes) -> tuple[int, int, int]:
    return struct.unpack_from(">BBH", data.ljust(_HEADER_BYTES, b"\0"))


def from_bytes(data: bytes) -> np.ndarray:
    if len(data) < _HEADER_BYTES:
        raise ValueError(f"an MBF starts with {_HEADER_BYTES} bytes of size, but there are only {len(data)}")
    cols, rows, mines = _header(data)
    if not rows or not cols:
        raise ValueError(f"byte 1: an MBF cannot be {cols} wide and {rows} high")
    if len(data) != (needed := _HEADER_BYTES + 2 * mines):
        raise ValueError(f"byte 3: an MBF of {mines} mines has {needed} bytes, not {len(data)}")
    board = np.zeros((rows, cols), bool)
    for offset in range(_HEADER_BYTES, len(data), 2):
        x, y = data[offset : offset + 2]
        if x >= cols or y >= rows:
            raise ValueError(f"byte {offset + 1}: x={x}, y={y} is off a board {cols} wide and {rows} high")
        if board[y, x]:
            raise ValueError(f"byte {offset + 1}: there already is a mine at x={x}, y={y}")
        board[y, x] = True
    return board


def recognises(head: list[Line]) -> bool:
    return any(map(is_hex, head))


def is_hex(line: Line) -> bool:
    return _is_mostly_pairs(line) and line.text not in ("00", "01", "10", "11")  # rows of a narrow grid


def parse(text: str) -> np.ndarray:
    if len(text) > 8 * _MAX_BYTES:
        raise ValueError(f"it starts like an MBF in hex, which has at most {_MAX_BYTES:,} bytes")
    hex_lines = list(filter(_is_mostly_pairs, numbered_lines(text)))
    data = bytearray()
    for line in hex_lines:
        for word in _words(line):
            if not (pair := _PAIR.fullmatch(word)):
                raise line.error(f"{word[:20]!r} is not a pair of hex digits")
            data.append(int(pair[1], 16))
    try:
        return from_bytes(bytes(data))
    except ValueError as error:
        raise hex_lines[0].error(str(error)) from None


def _words(line: Line) -> list[str]:
    return line.text.replace(",", " ").split()


def _is_mostly_pairs(line: Line) -> bool:
    words = _words(line)[:16]
    return 2 * sum(bool(_PAIR.fullmatch(word)) for word in words) > len(words)
