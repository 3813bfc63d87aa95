"""Time the JAX environments beside gymnax's and Jumanji's, in one run on one core. See docs/jax.md.

python -m benchmarks.jax_speed
"""

import argparse
import time
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from benchmarks import peers
from benchmarks.timing import QUICK, Case, one_core, race, random_actions, short

BATCH_SIZES = (256, 1024, 4096)
OURS: dict[str, tuple[str, dict[str, Any]]] = {
    "Breakout, frame skip 1": ("breakout", {"frameskip": 1}),
    "walls, frame skip 1": ("walls", {"frameskip": 1}),
    "Minesweeper 10 x 10": ("minesweeper", {"rows": 10, "cols": 10}),
}
PEERS = {
    "Breakout, frame skip 1": "MinAtar Breakout",
    "walls, frame skip 1": "MinAtar Breakout",
    "Minesweeper 10 x 10": "Jumanji",
}


def gymnax_case(env: Any, params: Any, batch: int) -> Case:
    import jax

    key, params = jax.random.key(0), jax.device_put(params)
    _, state = jax.jit(jax.vmap(env.reset, (0, None)))(jax.random.split(key, batch), params)

    @jax.jit
    def advance(key: Any, state: Any, actions: Any, params: Any) -> Any:
        keys = jax.random.split(key, batch + 1)
        return keys[0], jax.vmap(env.step, (0, 0, 0, None))(keys[1:], state, actions, params)

    def step(actions: Any) -> object:
        nonlocal key, state
        key, result = jax.block_until_ready(advance(key, state, actions, params))
        state = result[1]
        return result

    return Case(batch, step, list(jax.device_put(random_actions(env.num_actions, batch))))


def cases(quick: bool) -> Iterator[peers.Named]:
    import gymnax

    from arcade_envs.jax import make

    games = {"MinAtar Breakout": gymnax.make("Breakout-MinAtar")}
    for name, (env_id, arguments) in list(OURS.items())[: 1 if quick else None]:
        games[name] = make(env_id, **arguments)
    for name, (env, params) in games.items():
        yield from ((name, gymnax_case(env, params, batch)) for batch in ([2] if quick else BATCH_SIZES))
    if not quick:
        yield from peers.jumanji()


@one_core()  # before XLA counts the cores
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", **QUICK)
    quick = parser.parse_args().quick
    import jax

    names, timed = zip(*cases(quick), strict=True)
    # CPU time would leave out an accelerator's.
    rates = race(timed, 0 if quick else 0.05, time.perf_counter).max(axis=0)
    best: dict[str, tuple[float, int]] = {}
    for name, case, rate in zip(names, timed, rates, strict=True):
        best[name] = max(best.get(name, (0, 0)), (rate, case.steps))
    versions = [f"{package} {version(package)}" for package in ("jax", "gymnax", *["jumanji"] * (not quick))]
    print(jax.devices()[0].device_kind, *versions, sep=", ")
    for name, (rate, batch) in best.items():
        ratio = f", {rate / best[PEERS[name]][0]:.2f}x {PEERS[name]}" if name in PEERS else ""
        print(f"{name}: {short(rate)} steps per second at batch {batch}{ratio}")


if __name__ == "__main__":
    main()
