"""A model with an offset has a report, which describes the outcome and not the response."""

import re

import numpy as np
import pytest

import slopewise as sw

RNG = np.random.default_rng(1)
X, Z = RNG.normal(size=(2, 200))
Y = RNG.random(200) < 1 / (1 + np.exp(-X - Z))
DATA = {"x": X, "z": Z, "g": list("ab") * 100, "y": np.where(Y, "yes", "no"), "k": Y + 1}


@pytest.mark.parametrize("terms", ["x + offset(z)", "x * g + offset(z)", "offset(z)"])
@pytest.mark.parametrize("outcome", ["y", "cbind(k, 3 - k)"])
def test_a_logistic_model_with_an_offset_has_a_report(tmp_path, outcome, terms):
    text = sw.glm(f"{outcome} ~ {terms}", DATA).report(tmp_path / "r.md").read_text("utf-8")
    assert "## Appendix B: Checks" in text
    if outcome == "y":
        assert re.search(rf"\| +{Y.mean():.2f} \| +{Y.std(ddof=1):.2f} \|", text)
