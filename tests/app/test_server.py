"""The guards of a server that these tests start, and what it does with files and slow work."""

import asyncio
import json
import re
import signal
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

import pandas as pd
import pytest
from app.driving import EXAMPLES, STUDY, started

import slopewise as sw
from slopewise.app import foreman, inspecting, shelf
from slopewise.app.advice import advice_in, advice_in_html
from slopewise.stored.running import Runner

APP = Path(sw.__file__).parent / "app"


def ask(address, path, body=None, **headers):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.hostname, parts.port, timeout=60)
    sent = json.dumps(body) if isinstance(body, dict) else body
    whole = path if path.startswith("/") else parts.path + path
    connection.request("GET" if body is None else "POST", whole, sent, headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def uploaded(address, name="study.csv"):
    return json.loads(ask(address, f"upload?name={quote(name)}", STUDY.read_bytes())[1])


def test_the_token_host_and_origin_are_checked(address):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", address)
    status, _, headers = ask(address, "", Origin=f"http://{urlsplit(address).netloc}")
    assert status == 200
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]
    for path in "/", "/main.js", f"/{'a' * 32}/", urlsplit(address).path[:-1] + "x/":
        assert ask(address, path)[0] == 403
    assert ask(address, "", Host="elsewhere.invalid")[0] == 403
    for origin in "http://elsewhere.invalid", "null":
        assert ask(address, "open", {"example": "study"}, Origin=origin)[0] == 403


def test_a_request_cannot_name_a_path(address, tmp_path):
    def result(call, **parts):
        body = {"analysis": {"slopewise_analysis": 1, **parts}, "call": call}
        return ask(address, "ask/result", body)[:2]

    model, overview = {"call": "lm", "formula": "score ~ hours"}, {"call": "overview"}
    data = uploaded(address, "../../study.csv")
    assert data["file"] == "study.csv"
    assert result(overview, data=data, model=model)[0] == 200
    assert "not open" in result(overview, data={"file": str(STUDY)}, model=model)[1]
    drawing = {"call": "plot", "path": str(tmp_path / "a.png")}
    assert "no keyword 'path'" in result(drawing, data=data, model=model)[1]
    summary = {"call": "from_summary", "outcome": "y", "correlations": str(STUDY)}
    assert "'correlations' cannot be" in result(overview, model=summary)[1]
    analysis = {"slopewise_analysis": 1, "data": data, "model": model}
    assert ask(address, "ask/report", {"analysis": analysis, "suffix": "/../a.html"})[0] == 400
    assert ask(address, "open", {"example": str(STUDY)})[0] == 400
    assert ask(address, "../routes.py")[0] == 404


def test_a_large_upload_is_refused_before_it_is_sent(address):
    too_long = {"Content-Length": str(shelf.MOST_BYTES + 1)}
    status, text, _ = ask(address, "upload?name=a.csv", b"", **too_long)
    assert (status, "at most 2 GB" in text) == (400, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGHUP"])
def test_uploads_are_deleted_on_exit(tmp_path, stop):
    with started(TMPDIR=str(tmp_path)) as (process, address):
        uploaded(address)
        assert len(list(tmp_path.rglob("study.csv"))) == 1
        process.send_signal(getattr(signal, stop))
        process.wait(30)
    assert list(tmp_path.iterdir()) == []


def test_unwanted_work_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(foreman, "_GRACE_SECONDS", 0)
    model = {"call": "glm", "formula": "passed ~ hours", "family": "binomial"}
    analysis = {"slopewise_analysis": 1, "data": {"file": "study.csv"}, "model": model}
    body = {"analysis": analysis, "call": {"call": "bootstrap", "draws": 500_000}}

    async def cancelled():
        boss, never = foreman.Foreman(tmp_path), asyncio.Future()
        await boss.ask({"job": "ready"}, never)
        worker = boss._worker
        job = {"job": "ask", "question": "result", "body": body, "path": str(STUDY)}
        reply = await boss.ask(job, asyncio.ensure_future(asyncio.sleep(0.1)))
        return reply, worker.returncode

    reply, status = asyncio.run(cancelled())
    assert reply is None
    assert status is not None


def test_the_librarys_advice_is_recognised(tmp_path):
    checks = sw.lm("wage ~ education + experience", EXAMPLES / "wages.csv").check()
    found = [{**each, "code": None} for each in advice_in_html(checks.to_html())]
    assert {"code": None, "model": {"se": "HC3"}} in found
    assert {
        "code": None,
        "formula": "log(wage) ~ education + experience + I(experience^2)",
    } in found
    (dates := tmp_path / "dates.csv").write_text("day,y\n01/02/2024,1\n03/04/2024,2\n")
    problem = sw.read(dates).describe().row("day")["problem"]
    assert advice_in(problem) == [{"read": {"date_order": order}} for order in ("dmy", "mdy")]


def test_only_an_order_that_the_file_declares_suggests_an_ordinal_model(tmp_path):
    words = ["low", "mid", "high"]
    own = {name: pd.Categorical(words, words, ordered=name == "rank") for name in ("rank", "kind")}
    pd.DataFrame(own | {"text": words, "code": [1, 2, 3]}).to_parquet(tmp_path / "a.parquet")
    step = {"step": "recode", "column": "code", "mapping": list(enumerate(words, 1))}
    run = Runner({"data": {"steps": [step]}}, str(tmp_path / "a.parquet"))
    found = [inspecting.column(run, name)["family"] for name in ("rank", "kind", "text", "code")]
    assert found == ["ordinal", *["multinomial"] * 3]


def test_the_examples_are_the_simulated_ones():
    copies = list(APP.glob("examples/*.csv"))
    assert [path.read_bytes() for path in copies] == [
        (EXAMPLES / p.name).read_bytes() for p in copies
    ]
    assert len(copies) == 4


def test_text_has_aa_contrast_on_every_ground():
    colours = dict(re.findall(r"--([\w-]+): #(\w+);", (APP / "static/styles/base.css").read_text()))

    def luminance(name):
        code = colours[name] if len(colours[name]) == 6 else "".join(c * 2 for c in colours[name])
        parts = (byte / 255 for byte in bytes.fromhex(code))
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    for ground in "paper", "ground", "tint", "warn-tint":
        assert min(luminance(ground) / luminance(text) for text in ("ink", "soft", "accent")) >= 4.5
    assert luminance("paper") / luminance("edge") >= 3
