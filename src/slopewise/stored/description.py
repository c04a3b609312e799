"""The stored format. Each keyword that it may hold is listed here, and none names a file or a host.

Files of a released version must always open, so a change of meaning needs a new `VERSION`.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NoReturn, TypeAlias

from slopewise.core.errors import SlopewiseError, quoted, unknown

MARK, VERSION = "slopewise_analysis", 1
MOST_BYTES = 4_000_000

Description: TypeAlias = Mapping[str, Any]
Record: TypeAlias = Mapping[str, Any]
"""A call or a step: its name, and its keywords."""

_FITTING = "weights weight_type coding reference se cluster reml"
_FAMILY = f"event firth {_FITTING}"
_FIGURES = "means sds slopes betas correlations intercept r_squared n predictors"
_PLAN = "f_squared r_squared delta_r_squared predictors tested n power alpha dropout"

# Each name has the keywords that it needs, in the order of its call, and then those it may have.
STEPS = {
    "filter": ("condition", "reason"),
    "derive": ("name expression", ""),
    "recode": ("column mapping", ""),
    "score": ("name items", "reverse limits levels min_items method"),
    "longer": ("columns", "names_to values_to"),
}
MODELS = {
    "lm": ("formula", _FITTING),
    "glm": ("formula family", _FAMILY),
    "lm_by": ("formula by", f"family {_FAMILY}"),
    "blocks": ("blocks", f"family {_FAMILY}"),
    "mediate": ("formulas x", f"draws seed {_FITTING}"),
    "from_summary": ("outcome", _FIGURES),
    "power": ("", _PLAN),
}
WITHOUT_DATA = ("from_summary", "power")
SCALES = {"standardize": ("", "method interval"), "center": ("", "")}
OF_DATA = {
    "describe": ("", "columns by"),
    "correlations": ("", "columns"),
    "reliability": ("", "name by_item"),
}
_PLAIN = (
    "coefficients betas fit_statistics summary variances group_effects thresholds importance "
    "marginal_effects check observations leave_one_out comparison failures effects paths index "
    "sensitivity figures curve"
)
RESULTS = {
    **OF_DATA,
    **dict.fromkeys(_PLAIN.split(), ("", "")),
    "overview": ("", "explain working"),
    "anova": ("", "type"),
    "test": ("hypotheses", ""),
    "means": ("variable", "by at"),
    "differences": ("variable", "by at adjust"),
    "slopes": ("variable", "by at adjust"),
    "johnson_neyman": ("variable moderator", ""),
    "classification": ("", "threshold"),
    "predict": ("at", "interval"),
    "bootstrap": ("", "draws seed method interval of"),
    "compare": ("formula", ""),
    "plot": ("", "kind variables"),
}
READING = "sheet header_row na encoding separator decimal date_order keep_rows drop_rows"

# A shape is a type, one constant, a tuple of alternatives, or a list or dict of one shape.
_NUMBER = (int, float)
_VALUE = (str, bool, *_NUMBER, None)
_NAMES = (str, [str])
_SHAPES: dict[str, Any] = {
    **dict.fromkeys(["firth", "reml", "explain", "working", "by_item"], bool),
    **dict.fromkeys(["header_row", "min_items", "n", "tested", "draws", "seed"], int),
    **dict.fromkeys(["level", "intercept", "threshold", "power", "alpha", "dropout"], _NUMBER),
    **dict.fromkeys(["f_squared", "r_squared", "delta_r_squared"], _NUMBER),
    **dict.fromkeys(["column", "columns", "items", "reverse", "by", "cluster", "variable"], _NAMES),
    **dict.fromkeys(["blocks", "formulas", "hypotheses", "variables"], ([str],)),
    **dict.fromkeys(["labels", "units", "coding"], ({str: str},)),
    **dict.fromkeys(["means", "sds", "slopes", "betas"], ({str: _NUMBER},)),
    **dict.fromkeys(["keep_rows", "drop_rows"], ([int],)),
    **dict.fromkeys(["na", "levels"], ([_VALUE],)),
    **dict.fromkeys(["mapping", "correlations"], ([[_VALUE]],)),
    **dict.fromkeys(["data", "read", "model", "scale"], dict),
    **dict.fromkeys(["steps", "results"], ([dict],)),
    **dict.fromkeys(["sheet", "type"], (str, int)),
    MARK: int,
    "limits": [_NUMBER],
    "event": _VALUE,
    "weights": (str, False),
    "reference": {str: _VALUE},
    "at": {str: [_VALUE]},
    "predictors": (int, [str]),
}
"""Any other keyword holds text."""


def parsed(text: str | bytes) -> Description:
    if len(text) > MOST_BYTES:
        _not_an_analysis()
    try:
        found = json.loads(text, object_pairs_hook=_without_repeats)
    except SlopewiseError:
        raise
    except json.JSONDecodeError as error:
        if MARK not in error.doc:
            _not_an_analysis()
        raise SlopewiseError(
            f"This analysis is damaged: its JSON goes wrong at line {error.lineno}, column "
            f"{error.colno} ({error.msg})."
        ) from None
    except UnicodeDecodeError:
        raise SlopewiseError("This is not text in UTF-8, as a saved analysis is.") from None
    except (ValueError, RecursionError):
        _not_an_analysis()
    return checked(found)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise SlopewiseError(f"This analysis gives {quoted(name)} twice in one place.")
    return dict(pairs)


def checked(found: object) -> Description:
    """Refuse all that the format does not list. The library judges the values themselves."""
    if not isinstance(found, dict) or type(version := found.get(MARK)) is not int or version < 1:
        _not_an_analysis()
    if version > VERSION:
        raise SlopewiseError(
            f"This analysis was saved by a later slopewise, in version {version} of the format, "
            f"and this one reads version {VERSION}. Upgrade slopewise to open it."
        )
    _check(found, "the analysis", MARK, "data labels units model scale level results")
    if not 0 < found.get("level", 0.95) < 1:
        raise SlopewiseError("In the analysis, 'level' is between 0 and 1, such as 0.95.")
    if "data" in found:
        _check(found["data"], "'data'", "file", "sha256 read steps")
        if not found["data"]["file"]:
            raise SlopewiseError("In 'data', 'file' is empty.")
        _check(found["data"].get("read", {}), "'read'", "", READING)
        for step in found["data"].get("steps", ()):
            _check_record(step, "step", STEPS)
    for part, known in ("model", MODELS), ("scale", SCALES):
        if part in found:
            _check_record(found[part], "call", known)
    for result in found.get("results", ()):
        _check_record(result, "call", RESULTS)
    if ("data" in found) == (found.get("model", {}).get("call") in WITHOUT_DATA):
        raise SlopewiseError("An analysis has 'data', unless its call is from_summary or power.")
    return found


def keywords(record: Record) -> dict[str, Any]:
    """A null is the same as a keyword left out."""
    return {k: v for k, v in record.items() if k not in ("call", "step") and v is not None}


def _not_an_analysis() -> NoReturn:
    raise SlopewiseError("This is not an analysis that slopewise saved.") from None


def _check_record(record: Record, key: str, known: Mapping[str, tuple[str, str]]) -> None:
    if not isinstance(name := record.get(key), str) or name not in known:
        raise unknown(key, name, known, "in a saved analysis")
    needed, optional = known[name]
    given = {k: v for k, v in record.items() if v is not None or k not in optional.split()}
    _check(given, f"the {key} {quoted(name)}", f"{key} {needed}", optional)


def _check(part: Record, where: str, needed: str, optional: str) -> None:
    known = [*needed.split(), *optional.split()]
    for name, value in part.items():
        if name not in known:
            raise unknown("keyword", name, known, f"for {where}")
        if not _fits(value, _SHAPES.get(name, str)):
            written = json.dumps(value, ensure_ascii=False)
            raise SlopewiseError(f"In {where}, {quoted(name)} cannot be {quoted(written)}.")
    for name in needed.split():
        if name not in part:
            raise SlopewiseError(f"In {where}, {quoted(name)} is missing.")


def _fits(value: object, shape: Any) -> bool:
    match shape:
        case tuple():
            return any(_fits(value, each) for each in shape)
        case list():
            return isinstance(value, list) and all(_fits(each, shape[0]) for each in value)
        case dict():
            return isinstance(value, dict) and _fits(list(value.values()), [shape[str]])
        case type():
            return type(value) is shape and not (type(value) is float and not math.isfinite(value))
    return value is shape
