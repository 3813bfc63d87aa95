"""What the scripts around `arcade_envs.baselines` share."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import tyro

from arcade_envs.baselines import Run, train


@dataclasses.dataclass
class RunArgs:
    seed: int = 0
    folder: Path | None = None
    """Where checkpoints, logs and weights go. By default, under runs/."""
    device: str = "auto"
    """auto takes a GPU if there is one."""
    threads: int | None = None
    """Torch's CPU threads. By default, one per core."""

    def train(self, name: str, env: str, recipe: str, steps: int, **tune: Any) -> Run:
        return train(
            env,
            recipe,
            steps=steps,
            seed=self.seed,
            folder=self.folder or f"runs/{name}-seed{self.seed}",
            tune={key: value for key, value in tune.items() if value is not None},
            episodes=0,
            device=self.device,
            threads=self.threads,
        )

    def only(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


def main(name: str, flags: type, learn: Callable[[Any], Run], envs: Sequence[str], about: str | None) -> None:
    """Train as the command line says, then evaluate on each of `envs`."""
    args: Any = tyro.cli(flags, description=about)
    try:
        run = learn(args)
        for env in envs if args.episodes else ():
            print(run.evaluate(args.episodes, env, name), end="\n\n")
    except (ValueError, OSError) as error:
        raise SystemExit(error) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
