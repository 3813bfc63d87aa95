"""Ray's own code decides whether to ask a cloud. Ray is never started here, and every request is a mock."""

import os
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

pytest.importorskip("ray.rllib")

from ray._common.usage.usage_lib import get_cluster_config_to_report

from agents import rllib_ppo


def test_ray_asks_no_metadata_address_under_the_scripts_guard(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("requests.get", request := Mock())

    def start(*_, **__):
        get_cluster_config_to_report(os.path.expanduser("~/ray_bootstrap_config.yaml"))  # noqa: PTH111
        return nullcontext()

    monkeypatch.setattr("ray.init", init := Mock(side_effect=start))
    with rllib_ppo.local_ray(1):
        assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    assert init.call_args.kwargs["resources"] == {"TPU": 0}
    assert not request.called
    assert os.environ["HOME"] == str(tmp_path) and not list(tmp_path.iterdir())

    start()  # without the guard
    assert request.called
