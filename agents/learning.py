"""Run a Stable-Baselines3 model to its end, with a progress bar, TensorBoard logs and checkpoints."""

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from agents.runs import Run


def learn(run: Run, model: BaseAlgorithm, steps: int, *callbacks: BaseCallback) -> None:
    """Train `model`, or the one in the run's `model.zip`, until it has taken `steps` in all."""
    # Torch's own checks take a tenth of the time, on small networks.
    torch.distributions.Distribution.set_default_validate_args(False)
    checkpoint, venv = run.folder / "model.zip", model.get_env()
    assert venv is not None
    if checkpoint.exists():
        model = type(model).load(checkpoint, venv, run.device)
    venv.seed(run.training_seed(model.num_timesteps))
    model.set_logger(configure(str(run.folder), ["tensorboard"]))
    if (left := steps - model.num_timesteps) > 0:
        model.learn(left, [_Checkpoints(run), *callbacks], reset_num_timesteps=False, progress_bar=True)
        run.save_checkpoint(checkpoint, model.save)
    model.logger.close()
    run.save_weights(model.policy)


class _Checkpoints(BaseCallback):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run

    def _on_rollout_start(self) -> None:
        if self.run.checkpoint_is_due:
            self.run.save_checkpoint(self.run.folder / "model.zip", self.model.save)

    def _on_step(self) -> bool:
        return True
