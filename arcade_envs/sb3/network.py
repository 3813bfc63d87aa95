"""The convolutional layers that read a Minesweeper board."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor, nn

_plain_conv = functools.partial(nn.Conv2d, kernel_size=3, padding=1)


class SymmetricConv(nn.Module):
    """A 3 x 3 convolution with one matrix for the centre, one for the sides and one for the corners.

    The rules are the same on a turned or mirrored board, so what this learns about a pattern holds for all
    eight forms of it. PPO, which gets little from each sample, needs far fewer of them.
    """

    spread: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        places = nn.functional.one_hot(torch.tensor([2, 1, 2, 1, 0, 1, 2, 1, 2])).float()
        self.register_buffer("spread", places / places.sum(0).sqrt(), persistent=False)
        self.weight = nn.Parameter(torch.randn(outputs, 3, inputs) / (3 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, features: Tensor) -> Tensor:
        kernel = (self.spread @ self.weight).unflatten(1, (3, 3)).permute(0, 3, 1, 2)
        return nn.functional.conv2d(features, kernel, self.bias, padding=1)


class BoardNetwork(nn.Module):
    """A residual network from (batch, inputs, rows, cols) to features (batch, rows, cols, channels).

    With `bfloat16` it computes in that type wherever the processor does so natively, which is quicker.
    """

    def __init__(
        self,
        inputs: int,
        channels: int,
        blocks: int,
        bfloat16: bool = False,
        conv: Callable[[int, int], nn.Module] = _plain_conv,
    ) -> None:
        super().__init__()
        self.may_halve = bfloat16
        self.stem = conv(inputs, channels)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ReLU(), conv(channels, channels), nn.ReLU(inplace=True), conv(channels, channels)
            )
            for _ in range(blocks)
        )

    def forward(self, planes: Tensor) -> Tensor:
        with in_bfloat16(planes.device, self.may_halve):
            features = self.stem(planes.to(torch.float32, memory_format=torch.channels_last))
            for block in self.blocks:
                features = features + block(features)
        return features.relu().permute(0, 2, 3, 1).float()


def in_bfloat16(device: torch.device, wanted: bool = True) -> torch.autocast:
    """A context that computes in bfloat16, if the device does so natively."""
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and _has_native_bfloat16(device))


def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
