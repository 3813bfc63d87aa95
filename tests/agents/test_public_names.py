import ast

import pytest
from support import ROOT

SCRIPTS = sorted(ROOT.glob("agents/[a-z]*.py"))


def public_names(module):
    """Its `__all__`, read from the source, so that no extra need be installed."""
    path = ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    (names,) = (node.value for node in ast.parse(source).body if ast.unparse(node).startswith("__all__ ="))
    return set(ast.literal_eval(names))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_stands_alone_on_public_names(script):
    nodes = ast.walk(ast.parse(script.read_text(encoding="utf-8")))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    ours = [node for node in imports if node.module.startswith("arcade_envs")]
    assert ours and not any(node.module.startswith("agents") for node in imports)
    for node in ours:
        assert {alias.name for alias in node.names} <= public_names(node.module)
