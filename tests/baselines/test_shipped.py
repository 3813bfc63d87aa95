"""The weights in the package play well, and the scripts need only its public names."""

import ast
import importlib

import pytest
from support import ROOT

pytest.importorskip("sb3_contrib")

from whole_games import results

from arcade_envs.baselines import WEIGHTS

SHORT = {"max_frames": 6000}


@pytest.mark.parametrize("factory", ["load", "load_seed1", "load_seed2"])
def test_the_scripts_weights_play_well(factory):
    assert results(f"agents.minesweeper_ppo:{factory}", "minesweeper", 100).mean() > 0.75
    assert results(f"agents.breakout_ppo:{factory}", "breakout", 8, **SHORT).mean() > 4000


@pytest.mark.parametrize("agent", ["cnn", "agents.minesweeper_cnn:load"])
def test_the_cnn_plays_well_on_a_board_that_it_never_saw(agent):
    assert results(agent, "minesweeper", 60, rows=13, cols=7).mean() > 0.8


def test_the_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 10e6


@pytest.mark.parametrize("script", sorted(ROOT.glob("agents/*.py")), ids=lambda path: path.name)
def test_a_script_imports_only_public_names(script):
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("arcade_envs"):
            if node.module.startswith("arcade_envs.jax"):
                pytest.importorskip("gymnax")
            assert {name.name for name in node.names} <= set(importlib.import_module(node.module).__all__)
