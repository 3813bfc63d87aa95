import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from arcade_envs.bench import bench
from arcade_envs.cli import main
from arcade_envs.suite import PROBLEMS
from arcade_envs.suite.curves import Curve
from arcade_envs.suite.standings import interquartile_mean
from arcade_envs.suite.tables import Table

ODD_NAME = r"[*a_b*] | <i>50% & $x$ #1 \alpha --{}~^"


def store(folder, method, scores, share=1):
    """`scores` are normalised, with a row for each seed and a column for each problem."""
    folder.mkdir(exist_ok=True)
    for seed, row in enumerate(scores):
        for problem, score in zip(PROBLEMS.values(), row, strict=False):
            curve = Curve.in_folder(folder, problem, method, seed)
            curve.add(seed, problem.random)
            curve.add(
                int(share * problem.steps), problem.random + score * (problem.reference - problem.random)
            )


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        assert main(["compare", *map(str, words), "--json", "out.json"]) == 0
        return json.loads(Path("out.json").read_text()), capsys.readouterr().out

    return run


@pytest.fixture
def refusal(compare, capsys):
    def run(*words):
        assert main(["compare", *map(str, words)]) == 2
        return capsys.readouterr().err

    return run


def test_the_statistics_are_those_of_rliable(compare, tmp_path):
    library, metrics = pytest.importorskip("rliable.library"), pytest.importorskip("rliable.metrics")
    # Problems differ far more than seeds, so that a bootstrap without strata would be several times as wide.
    random = np.random.default_rng(0)
    ours, theirs = (np.linspace(0.1, 0.8, 6) + random.uniform(0, 0.2, (n, 6)).round(1) for n in (5, 4))
    store(tmp_path / "a", "ours", ours), store(tmp_path / "b", "theirs", theirs)
    methods = compare("a", "b", "--baseline", "theirs")[0]["methods"]
    found = methods["ours"]
    assert np.transpose(list(found["scores"].values())) == pytest.approx(ours)

    iqm, interval = library.get_interval_estimates({0: ours}, metrics.aggregate_iqm, reps=2000)
    assert found["iqm"] == pytest.approx(iqm[0])
    assert found["interval"] == pytest.approx(interval[0].ravel(), abs=0.004)
    chance, interval = library.get_interval_estimates(
        {0: [ours, theirs]}, metrics.probability_of_improvement, reps=300
    )
    assert found["improvement"] == pytest.approx(chance[0])
    assert found["improvement_interval"] == pytest.approx(interval[0].ravel(), abs=0.03)
    assert methods["theirs"]["improvement"] is None


def test_more_seeds_give_a_problem_no_more_weight():
    assert interquartile_mean(np.zeros(3), np.ones(30)) == 0.5


def test_an_incomplete_method_is_marked_and_few_seeds_get_no_interval(compare, tmp_path):
    folder, halves = tmp_path / "runs", np.full((3, 6), 0.5)
    store(folder, "two seeds", halves[:2])
    store(folder, "five problems", halves[:, :5])
    store(folder, "hasty", halves, share=0.9)
    store(folder, "nearly", halves, share=0.99)
    document, printed = compare(folder, "--baseline", "hasty")
    found = {name: [entry["iqm"], entry["interval"]] for name, entry in document["methods"].items()}
    half = pytest.approx(0.5)
    assert found == {
        "two seeds": [half, None],
        "five problems": [None, None],
        "hasty": [None, None],
        "nearly": [half, [half, half]],
    }
    assert all(entry["improvement"] is None for entry in document["methods"].values())
    for words in (
        "two seeds has too few seeds",
        "lacks walls-200",
        "0.50 (short)",
        "hasty has no overall score",
    ):
        assert words in printed


def test_a_users_runs_stand_beside_the_published_ones(compare, tmp_path):
    store(tmp_path / "mine", "PPO", np.full((1, 6), 0.5))
    methods = compare("mine", "--published")[0]["methods"]
    assert list(methods) == ["PPO", "PPO (published)", "PQN"]
    for name in ("PPO (published)", "PQN"):
        assert methods[name]["seeds"] == {problem: [0, 1, 2] for problem in PROBLEMS}
        assert 0 < methods[name]["interval"][0] < methods[name]["interval"][1] < 1


def test_the_manual_shows_the_published_table(compare):
    compare("--published", "--markdown", "table.md")
    rows = Path("table.md").read_text().split("\n\n")[0]
    assert rows in (Path(__file__).parents[2] / "docs/suite.md").read_text(encoding="utf-8")


def test_names_stay_text(compare, tmp_path):
    from markdown_it import MarkdownIt

    store(tmp_path / "runs", ODD_NAME, np.full((3, 6), 0.5))
    store(tmp_path / "runs", "_red\x1b[31m\n", np.full((1, 1), 0.5))
    pytest.importorskip("matplotlib")
    document, printed = compare("runs", "--baseline", ODD_NAME, "--markdown", "t.md", "--plot", "curves.svg")
    assert set(document["methods"]) == {ODD_NAME, "_red\x1b[31m\n"}
    assert ODD_NAME in printed and "\x1b" not in printed
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(Path("t.md").read_text())
    pieces = [child for token in tokens for child in token.children or []]
    assert {piece.type for piece in pieces} == {"text"}
    assert {ODD_NAME, f"chance to beat {ODD_NAME}"} <= {piece.content for piece in pieces}
    assert r"_red\x1b[31m\n" in Path("curves.svg").read_text()


def test_latex_spells_out_its_special_signs():
    assert Table(["name", "x"], [[ODD_NAME, "1"]], ["a\nb"]).latex().splitlines() == [
        r"% a\textbackslash{}nb",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"name & x \\",
        r"\midrule",
        r"{[}{*}a\_b{*}] \textbar{} \textless{}i\textgreater{}50\% \& \$x\$ \#1 \textbackslash{}alpha "
        r"-{}-\{\}\textasciitilde{}\textasciicircum{} & 1 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:50],
        lambda text: "[]",
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"episodes": ', '"episodes": 1'),
        lambda text: text.replace('"score": 0.0', '"score": NaN'),
        lambda text: text.replace('"steps": 0', '"steps": 100000000000'),
        lambda text: text.replace('"seed"', '"weed"'),
    ],
)
def test_a_damaged_curve_is_named(damage, refusal, tmp_path):
    store(tmp_path / "runs", "m", [[0.5]])
    (path,) = (tmp_path / "runs").iterdir()
    path.write_text(damage(path.read_text()))
    assert path.name in refusal("runs")


def test_the_same_seed_twice_is_refused_but_not_the_same_file(compare, refusal, tmp_path):
    store(tmp_path / "runs", "m", [[0.5]])
    (path,) = shutil.copytree(tmp_path / "runs", tmp_path / "copy").iterdir()
    assert f"{Path('runs', path.name)} and {Path('copy', path.name)} both hold seed 0" in refusal(
        "runs", "copy"
    )
    assert compare("runs", tmp_path / "runs")[0]["methods"]["m"]["seeds"] == {"beginner": [0]}
    before = path.read_bytes()
    assert path.name in refusal("copy", "--json", path)
    assert path.read_bytes() == before
    assert "none of the methods" in refusal("runs", "--baseline", "n")


@pytest.fixture(scope="module")
def played():
    """Two entrants on the same games, on two boards."""
    return [
        bench(
            "minesweeper",
            ["solver", "random"],
            episodes=30,
            env_kwargs={"mines": mines},
            workers=1,
            progress=False,
        )
        for mines in (2, 20)
    ]


def write(report, name, entrant, **settings):
    """One entrant's part of a report."""
    settings = report.settings | {"entrants": [report.settings["entrants"][entrant]]} | settings
    type(report)(settings, report.execution, [report.results[entrant]]).write_json(name)
    return name


def test_reports_make_one_table_with_the_differences_that_bench_gives(played, compare):
    files = [
        write(report, f"{n}{entrant}.json", entrant) for n, report in enumerate(played) for entrant in (0, 1)
    ]
    document, printed = compare(*files)
    assert list(document["columns"]) == ["Minesweeper-v0 (1)", "Minesweeper-v0 (2)"]
    assert "mines=2," in printed and "mines=20," in printed and "solver - random" in printed
    for column, report in zip(document["columns"].values(), played, strict=True):
        assert [each["mean"] for each in column["entrants"].values()] == [
            each.mean for each in report.results
        ]
        assert column["differences"] == json.loads(
            json.dumps([each._asdict() for each in report.differences])
        )
    (turned,) = compare(*files[:2], "--baseline", "solver")[0]["columns"]["Minesweeper-v0"]["differences"]
    assert (turned["agent"], turned["mean"]) == ("random", -played[0].differences[0].mean)


def test_other_games_are_not_paired_and_the_same_games_not_taken_twice(played, compare, refusal, tmp_path):
    (
        write(played[0], "a.json", 0),
        write(played[0], "b.json", 1, seed=1),
        write(played[0], "c.json", 0, seed=1),
    )
    (column,) = compare("a.json", "b.json")[0]["columns"].values()
    assert (list(column["entrants"]), column["differences"]) == (["solver", "random"], [])
    columns = compare("a.json", "b.json", "c.json")[0]["columns"].values()
    assert [len(column["differences"]) for column in columns] == [0, 1]
    shutil.copy("a.json", "again.json")
    assert "a.json and again.json both hold solver" in refusal("a.json", "again.json")
    store(tmp_path / "runs", "m", [[0.5]])
    message = refusal("runs", "a.json")
    assert "a.json" in message and "beginner.seed0" in message


def test_a_report_of_version_1_is_drawn(compare):
    pytest.importorskip("matplotlib")
    path = Path(__file__).parents[1] / "bench/data/report-v1.json"
    (column,) = compare(path, "--plot", "p.svg")[0]["columns"].values()
    for result in json.loads(path.read_text())["results"]:
        assert column["entrants"][result["agent"]]["mean"] == result["mean"]
        assert result["agent"] in Path("p.svg").read_text()
