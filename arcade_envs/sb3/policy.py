"""A fully convolutional policy for Minesweeper's planes. Its weights fit a board of any size."""

from typing import Any

from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from arcade_envs.sb3.network import BoardNetwork, SymmetricConv


class BoardExtractor(BaseFeaturesExtractor):
    """`channels` features per cell, flattened. It also serves as the `features_extractor_class` of DQN."""

    def __init__(
        self, observation_space: spaces.Box, channels: int = 32, blocks: int = 2, bfloat16: bool = False
    ) -> None:
        if len(observation_space.shape or ()) != 3 or observation_space.high.max() != 1:
            raise ValueError(f"this network reads Minesweeper's obs_type='planes', not {observation_space}")
        codes, rows, cols = observation_space.shape
        super().__init__(observation_space, rows * cols * channels)
        self.channels, self.cells = channels, rows * cols
        self.network = BoardNetwork(codes, channels, blocks, bfloat16, SymmetricConv)

    def forward(self, planes: Tensor) -> Tensor:
        return self.network(planes).flatten(1)


class _CellLogits(nn.Linear):
    """A logit for each move on each cell, from that cell's features alone."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.unflatten(1, (-1, self.in_features))).transpose(1, 2).flatten(1)


class _BoardValue(nn.Sequential):
    """A value from the mean of the cells' features."""

    def __init__(self, channels: int) -> None:
        super().__init__(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, 1))
        self.channels = channels

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.unflatten(1, (-1, self.channels)).mean(dim=1))


class MinesweeperPolicy(MaskableActorCriticPolicy):
    """Pass this class as the policy of `MaskablePPO` or `PPO`.

    `policy_kwargs={"features_extractor_kwargs": {...}}` sets the arguments of `BoardExtractor`.
    """

    features_extractor: BoardExtractor
    fits_any_size = True  # so `bench` and `watch` build it for the board at hand

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        use_sde: bool = False,
        **kwargs: Any,
    ) -> None:
        if use_sde:
            raise ValueError("use_sde is for continuous actions, and Minesweeper's are discrete")
        if kwargs.get("net_arch"):
            raise ValueError("this policy has no dense layers; size it with features_extractor_kwargs")
        kwargs |= {"net_arch": [], "features_extractor_class": BoardExtractor}
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        assert isinstance(self.action_space, spaces.Discrete)
        extractor = self.features_extractor
        self._build_mlp_extractor()
        self.action_net = _CellLogits(extractor.channels, int(self.action_space.n) // extractor.cells)
        self.init_weights(self.action_net, gain=0.01)
        self.value_net = _BoardValue(extractor.channels)  # type: ignore[assignment]
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]
