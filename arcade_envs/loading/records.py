"""The record of a training run: its `run.json`, of which its weights file carries a copy."""

import dataclasses
import json
from pathlib import Path

from arcade_envs._util.extras import needs_extra
from arcade_envs.upgrades.runs import Document, upgraded_record

FORMAT_VERSION = 4
RECORD_FILE, WEIGHTS_FILE = "run.json", "weights.safetensors"

Curves = dict[str, list[list[float]]]
"""Pairs of a step and a value, under the name of each figure."""


@dataclasses.dataclass
class Record:
    env_id: str
    env_kwargs: Document
    """Only the arguments that were given."""
    recipe: str
    settings: Document
    seed: int
    sees: str = ""
    plays_as: str | None = None
    """The packaged recipe of which a user's recipe changes only the settings."""
    problem: str | None = None
    helped: bool = False
    """Whether it had tries in copies of the game, or changed rules, as no recipe has since version 4."""
    steps: int = 0
    game_steps: int | None = 0
    """Every step that any game took in training. None if they were not counted."""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    last_update: tuple[int, float] = (0, 0.0)
    """Its steps and seconds, which tell whether another fits the budget."""
    curves: Curves = dataclasses.field(default_factory=dict)
    """The results of evaluation games."""
    signals: Curves = dataclasses.field(default_factory=dict)
    """The learner's own figures, such as its loss."""
    version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        for names, kind in (
            ("env_id recipe", str),
            ("env_kwargs settings curves signals", dict),
            ("seed steps seconds cpu_seconds", int | float),
        ):
            for name in names.split():
                if not isinstance(getattr(self, name), kind):
                    raise ValueError(f"{name} cannot be {getattr(self, name)!r}")

    def dumps(self) -> str:
        return json.dumps(dataclasses.asdict(self), default=lambda array: array.tolist())


def read_record(path: Path) -> Record:
    """That of a run's folder or of a weights file, in today's form. Its `version` is the stored one."""
    source = path
    if path.is_dir():  # the weights may be all that was copied of a run
        source = path / RECORD_FILE if (path / RECORD_FILE).exists() else path / WEIGHTS_FILE
    if not source.is_file():
        model = source.with_name("model.zip")
        hint = f". For a Stable-Baselines3 model, give {model}" if model.is_file() else ""
        raise FileNotFoundError(f"there is no {source}, which `arcade-envs train` writes{hint}")
    text = source.read_bytes() if source == path / RECORD_FILE else read_metadata(source).get("run", "")
    try:
        fields = json.loads(text)
        if (version := fields["version"]) in range(1, FORMAT_VERSION + 1):
            return Record(**upgraded_record(fields))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{source} is damaged, or is not a run's weights or record: {error}") from error
    raise ValueError(f"{source} has format version {version!r}; this release reads 1 to {FORMAT_VERSION}")


def read_metadata(path: Path) -> dict[str, str]:
    with needs_extra("train", "a weights file"):
        import safetensors
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file, or is cut short: {error}") from error
