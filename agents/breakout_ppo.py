"""PPO on Breakout, from the state or from pixels.

A flight lasts some fifty steps, and only the last few decide anything. So on the state the network steers
only while the ball comes down, and training skips the rest, which puts a flight's whole reward on the
step of its bounce. From pixels it is plain PPO with four stacked frames.

    python -m agents.breakout_ppo
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticCnnPolicy, ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecFrameStack
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor, nn

from agents.learning import learn
from agents.runs import WEIGHTS, Run, RunArgs, read_weights
from arcade_envs import ENV_IDS
from arcade_envs.agent import Policy, Setup
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state
from arcade_envs.breakout.compiled.planner import skip_flights
from arcade_envs.breakout.sight import Sight, is_coming, while_away
from arcade_envs.sb3 import GameVecEnv

FRAMESKIP, STACKED_FRAMES, GAME_FRAMES = 4, 4, 108_000
LIFE_PENALTY = 12.0  # in hits
GAPS = np.arange(-63, 64, 14, dtype=np.float32)
PLACES = np.arange(240, 481, 40, dtype=np.float32)
FEATURES = 8 + len(GAPS) + len(PLACES) + c.ROWS * c.COLS


@dataclass
class Args(RunArgs):
    obs: Literal["state", "pixels"] = "state"
    steps: int = 16_000_000
    """Decisions to train on. From pixels, each costs several hundred times as much."""
    learning_rate: float | None = None
    """By default 3e-3 on the state, and 2.5e-4 from pixels."""
    episodes: int = 100
    """Games in the closing evaluation."""


def features(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs, mirrored so that the ball lands on the right, and which rows were mirrored."""
    seen = Sight.of(observations)
    landing, frames = seen.landing_x(), seen.frames_to_landing().clip(0, 100)
    mirrored = landing < c.PADDLE_START
    side = np.where(mirrored, np.float32(-1), np.float32(1))
    gap, place = (landing - seen.paddle_x) * side, c.PADDLE_START + abs(landing - c.PADDLE_START)

    shares = observations[:, state.BRICKS :].reshape(-1, c.ROWS, c.COLS)
    bricks = np.where(mirrored[:, None, None], shares[:, :, ::-1], shares).reshape(len(shares), -1)
    bricks = bricks + (bricks > 0)
    # Scaled to a fixed length, so that the last few stand out.
    bricks *= 2 / np.sqrt((bricks * bricks).sum(axis=1, keepdims=True) + 0.4)

    timing = [frames / 40, np.exp(-frames / 8), seen.ball_vy / 6, seen.ball_vx * side / 6]
    aiming = [(gap / 50).clip(-3, 3), (place - 360) / 70, _bumps(gap, GAPS), _bumps(place, PLACES)]
    return np.column_stack([*timing, *aiming, 0.3 * side, 2 * shares.mean(axis=(1, 2)) - 1, bricks]), mirrored


def _bumps(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A soft one-hot code, from which sharp rules are easier to learn than from the bare number."""
    return 2 * np.maximum(1 - abs(values[:, None] - centres) / (centres[1] - centres[0]), 0)


class Network(nn.Module):
    """From the state observation to the logits of the four actions, and to the value's features."""

    latent_dim_pi, latent_dim_vf = len(c.ACTION_MEANINGS), 64

    def __init__(self) -> None:
        super().__init__()
        self.actor = nn.Sequential(
            nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 3)
        )
        self.critic = nn.Sequential(nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        on_device = partial(torch.as_tensor, device=observations.device)
        seen = Sight.of(array := observations.cpu().numpy())
        inputs, mirrored = map(on_device, features(array))
        stay, right, left = self.actor(inputs).unbind(1)
        never = torch.full_like(stay, -1e4)
        steering = torch.stack([stay, never, left.where(mirrored, right), right.where(mirrored, left)], 1)
        waiting = on_device(while_away(seen.paddle_x, array[:, state.SERVED], FRAMESKIP))
        coming = on_device(is_coming(seen.ball_y, seen.ball_vy))[:, None]
        return steering.where(coming, 1e4 * nn.functional.one_hot(waiting, 4)), self.critic(inputs)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class StatePolicy(ActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Network()  # type: ignore[assignment]

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.init_weights(self.get_submodule("mlp_extractor.actor.4"), gain=0.01)
        self.action_net = nn.Identity()


class Practice(VecEnvWrapper):
    """Games with endless lives that pay for hits, whatever the level, and charge for a lost ball."""

    def __init__(self, venv: GameVecEnv, skipping: bool) -> None:
        super().__init__(venv)
        self.game: Any = venv.batch.game
        self.skipping = skipping
        self.totals = np.zeros(3)  # frames, hits and lost balls, for the log

    def reset(self) -> Any:
        observations = self.venv.reset()
        # Games of different lengths drift apart, so that each rollout holds every stage.
        self.game.slots["frames"] = np.linspace(0, GAME_FRAMES, self.num_envs, endpoint=False)
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        before, after = self.game.slots.copy(), self.game.slots
        observations, _, dones, infos = self.venv.step_wait()
        if self.skipping:
            skip_flights(self.game.arrays)
            observations, _ = self.game.look()
        frames = (after["frames"] - before["frames"]) * ~dones
        hits = (before["hits_left"] - after["hits_left"]) % int(c.FULL_BRICKS.sum()) * ~dones
        lost = after["lives"] < before["lives"]
        self.totals += frames.sum(), hits.sum(), lost.sum()
        # The power tames the rare flight that is trapped above the bricks for dozens of hits.
        return observations, ((hits**0.7 - LIFE_PENALTY * lost) / 4).astype(np.float32), dones, infos


class LogPace(BaseCallback):
    def __init__(self, practice: Practice) -> None:
        super().__init__()
        self.totals = practice.totals

    def _on_rollout_end(self) -> None:
        frames, hits, lost = self.totals
        self.logger.record("rollout/hits_a_game", hits / frames * GAME_FRAMES)
        self.logger.record("rollout/balls_lost_a_game", lost / frames * GAME_FRAMES)
        self.totals[:] = 0

    def _on_step(self) -> bool:
        return True


def train(args: Args) -> Run:
    on_state = args.obs == "state"
    run = Run("breakout_ppo" if on_state else "breakout_ppo_pixels", args)
    games = GameVecEnv(ENV_IDS["breakout"], 1024 if on_state else 16, obs_type=args.obs, lives=10**6)
    practice = Practice(games, skipping=on_state)
    venv: VecEnv = practice if on_state else VecFrameStack(practice, STACKED_FRAMES)
    model = PPO(
        StatePolicy if on_state else ActorCriticCnnPolicy,
        venv,
        LinearSchedule(args.learning_rate or (3e-3 if on_state else 2.5e-4), 0, 1),
        n_steps=64,
        batch_size=2048 if on_state else 256,
        n_epochs=1 if on_state else 3,
        gamma=0.97 if on_state else 0.99,
        gae_lambda=0.9,
        ent_coef=0.01,
        seed=args.seed,
        device=run.device,
    )
    learn(run, model, args.steps, LogPace(practice))
    return run


class StatePlayer:
    obs_type = "state"

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        self.network = Network()
        self.network.load_state_dict(
            {name: tensors[f"mlp_extractor.{name}"] for name in self.network.state_dict()}
        )

    @torch.no_grad()
    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        return self.network.forward_actor(torch.as_tensor(observations)).argmax(1).numpy()


class PixelPlayer:
    obs_type = "pixels"

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        self.blank = np.zeros((STACKED_FRAMES, pixels.SIZE, pixels.SIZE), np.uint8)
        stacked = gym.spaces.Box(0, 255, self.blank.shape, np.uint8)
        self.policy = ActorCriticCnnPolicy(stacked, gym.spaces.Discrete(4), lambda _: 0.0)
        self.policy.load_state_dict(tensors)
        self.stacks: dict[int, np.ndarray] = {}

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        self.stacks = {
            episode: np.concatenate([self.stacks.get(episode, self.blank)[1:], picture[None, ..., 0]])
            for episode, picture in zip(episodes.tolist(), observations, strict=True)
        }
        return self.policy.predict(np.stack(list(self.stacks.values())), deterministic=True)[0]


def load(setup: Setup, weights: Path = WEIGHTS / "breakout_ppo-seed0.safetensors") -> Policy:
    tensors, record = read_weights(weights)
    return StatePlayer(tensors) if record["settings"]["obs"] == "state" else PixelPlayer(tensors)


load_seed1 = partial(load, weights=WEIGHTS / "breakout_ppo-seed1.safetensors")
load_seed2 = partial(load, weights=WEIGHTS / "breakout_ppo-seed2.safetensors")

if __name__ == "__main__":
    arguments = tyro.cli(Args, description=__doc__)
    train(arguments).evaluate("breakout", load, arguments.episodes)
