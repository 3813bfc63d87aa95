"""Minesweeper's two loops, on sets of cells packed into uint32 (rows, words).

Under `vmap` every slot takes as many turns of a loop as the slowest, so a turn has to be cheap.
"""

import jax
import jax.numpy as jnp
import numpy as np

_BITS = 32


def pack(cells: jax.Array) -> jax.Array:
    rows, cols = cells.shape
    width = min(cols, _BITS)
    bits = jnp.pad(cells, ((0, 0), (0, -cols % width))).reshape(rows, -1, width)
    return (bits << jnp.arange(width, dtype=jnp.uint32)).sum(axis=2, dtype=jnp.uint32)


def unpack(words: jax.Array, cols: int) -> jax.Array:
    bits = words[:, :, None] >> jnp.arange(min(cols, _BITS), dtype=jnp.uint32) & 1
    return bits.reshape(len(words), -1)[:, :cols] > 0


def grow(cells: jax.Array) -> jax.Array:
    """The cells with their eight neighbours, which may lie past the end of a row."""
    wide = cells | cells << 1 | cells >> 1
    if cells.shape[1] > 1:
        beside = jnp.pad(cells, ((0, 0), (1, 1)))
        wide |= beside[:, :-2] >> (_BITS - 1) | beside[:, 2:] << (_BITS - 1)
    wide = jnp.pad(wide, ((1, 1), (0, 0)))
    return wide[:-2] | wide[1:-1] | wide[2:]


def flood(start: jax.Array, zeros: jax.Array, openable: jax.Array) -> jax.Array:
    """`start`, and the `openable` cells that it reaches through `zeros`."""

    def spread(pair: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        opened, ring = pair
        ring = grow(ring & zeros) & openable & ~opened
        return opened | ring, ring

    return jax.lax.while_loop(lambda pair: pair[1].any(), spread, (start, start))[0]


def choose(count: jax.Array, allowed: jax.Array, order: jax.Array) -> jax.Array:
    """The first `count` of the `allowed` cells, in the random order that the two uint32 of `order` fix.

    Each turn tosses a coin for every cell. Heads come first, so either they are all chosen and the search
    goes on among the tails, or it goes on among them. That is a quickselect, with no sort and no ties.
    """
    places = jnp.arange(allowed.size, dtype=jnp.uint32).reshape(allowed.shape)

    def halve(search: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        wanted, chosen, left, turn = search
        heads = left & scramble(scramble(order[0] + turn * allowed.size + places) ^ order[1])
        found = _size(heads)
        taken = jnp.where(found <= wanted, heads, 0)
        left = jnp.where(found <= wanted, left & ~heads, heads)
        return jnp.where(found <= wanted, wanted - found, wanted), chosen | taken, left, turn + 1

    start = jnp.minimum(count, _size(allowed)), jnp.zeros_like(allowed), allowed, jnp.uint32(0)
    return jax.lax.while_loop(lambda search: search[0] > 0, halve, start)[1]


def scramble(bits: jax.Array) -> jax.Array:
    """MurmurHash3's finaliser (Appleby, 2011), on uint32."""
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return bits ^ bits >> 16


def _size(cells: jax.Array) -> jax.Array:
    return jax.lax.population_count(cells).sum(dtype=jnp.int32)
