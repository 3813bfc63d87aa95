"""What Breakout offers."""

from dataclasses import replace

from arcade_envs.game import GameSpec, Late

SPEC = GameSpec(
    name="Breakout",
    backends={
        "numba": Late("arcade_envs.breakout.compiled.kernels"),
        "numpy": Late("arcade_envs.breakout.rules"),
    },
    obs_types=("state", "pixels", "rgb"),
    stackable=("pixels",),
    metric="score",
    headline=("frameskip", "max_frames"),
    viewer=Late("arcade_envs.breakout.ui.viewer"),
    controls=Late("arcade_envs.breakout.ui.play"),
    players={name: Late(f"arcade_envs.breakout.players:{name}") for name in ("aim", "follow", "planner")},
    recipes={
        "ppo": Late("arcade_envs.baselines.breakout.state:StatePPO"),
        "ppo-pixels": Late("arcade_envs.baselines.breakout.pixels:PixelPPO"),
        "ppo-features": Late("arcade_envs.baselines.breakout.features:FeaturePPO"),
    },
    jax=Late("arcade_envs.jax.breakout:Breakout"),
)
WALLS_SPEC = replace(
    SPEC,
    name="Breakout walls",
    headline=(*SPEC.headline, "paddle_width", "ball_speed", "num_tasks", "start_task"),
    jax=Late("arcade_envs.jax.breakout:Walls"),
)
