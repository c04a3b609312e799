"""Run the examples of the README and of each page of the docs.

Python blocks share a namespace, and in shell blocks the `slopewise` commands run. A text block
straight after either must match what it printed, where a line `...` skips any lines. The line
`<!-- not run -->` before a block leaves it out.
"""

import ast
import io
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from click.testing import CliRunner

from slopewise.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BODY = r"(?:(?!```).*\n)*"
EXAMPLE = re.compile(
    rf"^(?P<skip><!-- not run -->\s+)?```(?P<language>\w*)\n(?P<code>{BODY})```$"
    rf"(?:\s+```text\n(?P<output>{BODY})```$)?",
    re.MULTILINE,
)


def run_python(code, namespace):
    """As in a notebook, a block shows the value of its last expression."""
    *first, last = ast.parse(code).body
    with redirect_stdout(io.StringIO()) as printed:
        exec(compile(ast.Module(first, []), "<docs>", "exec"), namespace)
        if not isinstance(last, ast.Expr):
            exec(compile(ast.Module([last], []), "<docs>", "exec"), namespace)
        elif (value := eval(ast.unparse(last), namespace)) is not None:
            print(repr(value))
    return printed.getvalue()


def run_commands(code, expected):
    """What the commands print, or None if there are none. Only a shown error may fail."""
    outputs = []
    for line in code.replace("\\\n", " ").splitlines():
        if not line.startswith("slopewise "):
            continue
        _, *words = shlex.split(line, comments=True)
        streams = {}
        while words[-2:-1] in (["<"], [">"]):
            *words, sign, name = words
            streams[sign] = Path(name)
        stdin = streams["<"].read_bytes() if "<" in streams else None
        result = CliRunner().invoke(main, words, stdin, {"COLUMNS": "89"}, catch_exceptions=False)
        assert result.exit_code in ((0, 2) if "Error:" in expected else (0,)), result.output
        if ">" in streams:
            streams[">"].write_bytes(result.stdout_bytes)
        outputs.append(result.stderr if ">" in streams else result.output)
    return "".join(outputs) if outputs else None


def matches(expected, printed):
    """Spacing may differ, since lines wrap to the reader's terminal and tables follow them."""
    parts = re.split(r"^\s*\.\.\.\s*$", expected, flags=re.MULTILINE)
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in parts)
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def run_page(text):
    namespace = {"__name__": "docs"}
    for example in EXAMPLE.finditer(text):
        code, expected = example["code"], example["output"] or ""
        if example["skip"] or example["language"] not in ("python", "sh"):
            continue
        python = example["language"] == "python"
        printed = run_python(code, namespace) if python else run_commands(code, expected)
        if expected and printed is not None:
            assert matches(expected, printed), f"{code}\nprints\n\n{printed}\nand not\n\n{expected}"


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in tmp_path, tmp_path / "examples":
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page):
    run_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "example",
    [
        "```python\nfor i in 1, 2:\n    print(i)\n```\n\n```text\n...\n3\n```",
        "```sh\nslopewise fit \\\n  examples/study.csv 'score ~ 1'\n```\n```text\nscore ~ 1\n```",
        "```sh\npip install .\nslopewise fit study.csv 'score ~ nothing'\n```",
    ],
)
def test_a_wrong_example_fails_unless_it_is_marked(example):
    run_page(f"<!-- not run -->\n{example}")
    with pytest.raises(AssertionError):
        run_page(example)
