"""The parts of `try-language-models`. Each is as short as it can be and still show that the pieces fit."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_UPDATE_CHECK="1", TRL_EXPERIMENTAL_SILENCE="1")

import numpy as np
from datasets import Dataset
from transformers import AutoTokenizer, pipeline
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from arcade_envs import text
from arcade_envs.minesweeper.codes import HIDDEN

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = {"rows": 5, "cols": 5, "mines": 4}
MAX_TOKENS, GAMES = 64, 2


def user(content: str) -> dict[str, str]:
    return {"role": "user", "content": content}


def cpu_config(folder: Path, settings: dict) -> GRPOConfig:
    return GRPOConfig(
        str(folder),
        per_device_train_batch_size=settings["num_generations"],
        model_init_kwargs={"dtype": "float32"},
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        **settings,
    )


def run_grpo(folder: Path, rows: list[dict], settings: dict, **arguments: Any) -> list[dict[str, float]]:
    """What TRL logged at each step."""
    config = cpu_config(folder, settings)
    trainer = GRPOTrainer(MODEL, args=config, train_dataset=Dataset.from_list(rows), **arguments)
    trainer.train()
    return trainer.state.log_history[:-1]


def page(folder: Path) -> None:
    """The manual's training example, cut down to one step."""
    manual = (Path(__file__).parents[1] / "docs/language-models.md").read_text(encoding="utf-8")
    config = cpu_config(folder, {"max_steps": 1, "num_generations": 2, "max_completion_length": 4})
    with mock.patch("trl.GRPOConfig", return_value=config):
        exec(manual.split("# file: grpo.py")[1].split("```")[0], {})


def train(folder: Path) -> None:
    """GRPO learns from differences between answers, so an example turn helps some of them to be moves."""
    example = [user("Say: reveal 0 3"), {"role": "assistant", "content": "reveal 0 3"}]
    rows = text.puzzles(3, 0, prompt="{grid}\nSay: reveal, then the row and column of a #", **SMALL)
    rows = [{**row, "prompt": [*example, user(row["prompt"])]} for row in rows]
    settings = {"max_steps": 3, "num_generations": 8, "max_completion_length": 8}
    steps = run_grpo(folder, rows, settings, reward_funcs=text.grade)
    print("train: mean grades", [step["rewards/grade/mean"] for step in steps])
    assert any(step["grad_norm"] > 0 for step in steps), "no step had a gradient"


def tools(folder: Path) -> None:
    """This model knows no tools. So it borrows a chat template that has them, and is steered to one call."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL, chat_template=qwen2_5_chat_template, padding_side="left")
    start = tokenizer.encode("assistant\n")
    call = '<tool_call>\n{"name": "reveal", "arguments": {"row": 2, "col": 3}}\n</tool_call><|im_end|>'
    tokens = start + tokenizer.encode(call)
    steering = [[tokens[: end + 1], 100.0] for end in range(len(start), len(tokens))]
    settings = {"max_steps": 1, "num_generations": 2, "max_completion_length": 256}
    settings |= {"max_tool_calling_iterations": 1, "generation_kwargs": {"sequence_bias": steering}}
    rows = [{"prompt": [user("")], "seed": 7}]
    (step,) = run_grpo(
        folder, rows, settings, processing_class=tokenizer, environment_factory=lambda: text.Tools(**SMALL)
    )
    by_hand = text.Tools(**SMALL)
    by_hand.reset(seed=7)
    by_hand.reveal(2, 3)
    print(f"tools: reward {step['reward']:.4f} in TRL, and {by_hand.get_reward():.4f} by hand")
    assert step["tools/failure_frequency"] == 0
    assert np.isclose(step["reward"], by_hand.get_reward())


def score(folder: Path) -> None:
    """Grades on beginner puzzles in the default wording, beside those of a random hidden cell."""
    rows = text.puzzles(32, 2024)
    generate = pipeline("text-generation", MODEL, dtype="float32", device="cpu")
    generate.tokenizer.padding_side = "left"
    chats = [[user(row["prompt"])] for row in rows]
    outputs = generate(chats, max_new_tokens=MAX_TOKENS, do_sample=False, batch_size=16)
    answers = [output[0]["generated_text"][-1]["content"] for output in outputs]
    grades = text.grade(answers, [row["grid"] for row in rows], [row["mines"] for row in rows])
    print(f"score: mean grade {np.mean(grades):.2f}, {Counter(grades)}; commonest answers:")
    print(*Counter(answers).most_common(3), sep="\n")

    chances = []
    for row in rows:
        moves = [f"reveal {r} {c}" for r, c in np.argwhere(np.equal(row["grid"], HIDDEN))]
        chances.append(np.mean(text.grade(moves, [row["grid"]] * len(moves), [row["mines"]] * len(moves))))
    print(f"score: mean grade of a random hidden cell {np.mean(chances):.2f}")


def serve(folder: Path) -> None:
    """Whole games through `bench --llm`, beside the player that reveals a random hidden cell."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    program = Path(sys.executable).with_name("transformers")
    flags = ["--host", host, "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([program, "serve", MODEL, *flags]) as server:
        try:
            wait_for(server, (host, port))
            command = f"""bench minesweeper --set no_guess=true --set first_click=zero --episodes {GAMES}
                --llm {MODEL} --base-url http://{host}:{port}/v1 --request max_tokens={MAX_TOKENS}
                --request temperature=0 --agent random --workers 1 --record games --json report.json"""
            subprocess.run([sys.executable, "-m", "arcade_envs", *command.split()], cwd=folder, check=True)
        finally:
            server.terminate()
    games = [json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("games/**/*.json")]
    turns = [turn for game in games for turn in game["turns"]]
    print("serve:", Counter(game["outcome"] for game in games), Counter(turn["text"] for turn in turns))
    assert len(games) == GAMES
    assert all(turn["text"] and turn["prompt_tokens"] and turn["completion_tokens"] for turn in turns)


def wait_for(server: subprocess.Popen, address: tuple[str, int]) -> None:
    while server.poll() is None:
        try:
            return socket.create_connection(address).close()
        except ConnectionRefusedError:
            time.sleep(1)
    raise RuntimeError("transformers serve ended before it listened")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (page, train, tools, score, serve)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
