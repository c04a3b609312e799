"""Sentences about single rows: which matter most, and how well each is predicted when left out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from slopewise.analyses.checks.leaving_out import MovedSlope, Sensitivity, values_in
from slopewise.core import pasting
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.formula.syntax import Name
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.influence import Row
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.naming import condition_without
from slopewise.sources.steps.prepared import steps_of
from slopewise.wording.model import case_noun
from slopewise.wording.notices import Notice
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import bracketed, few
from slopewise.wording.vocabulary import Vocabulary

_MOST_VALUES = 5


def observation_notes(words: Vocabulary, scaled: Scaled, pinned: bool) -> list[Text]:
    fit, notes = scaled.fit, [say("{row:code} is the place in the data, from 1.", row="row")]
    if fit.sample and steps_of(fit.sample.selection.source, Lengthening):
        notes.append(("It repeats, since the data were made longer.",))
    if fit.counted:
        notes.append(("The measures are those of one of a row's cases.",))
    if (outcome := outcome_words(words, scaled)).link_scale:
        template = (
            "Fitted values are {what}, and the deletion measures are one-step approximations."
        )
        notes.append(say(template, what=outcome.fitted_values))
    elif spread := outcome.spread:
        notes.append(say("Fitted values and residuals are in {spread}s.", spread=spread))
    if fit.perfect:
        notes.append(("The fit is perfect, so no residual can be studentised.",))
    elif pinned:
        notes.append(("A row of leverage 1 has no deletion measures: the model needs it.",))
    return [joined(notes)]


def sensitivity_nodes(words: Vocabulary, found: Sensitivity, fit: Fit) -> list[Node]:
    nodes = [_dropping(words, found, fit)] if found.rows else []
    if found.pinned:
        template = (
            "Without a row of leverage 1, such as {places}, some coefficient has no estimate. "
            "Such rows have no Cook's distance, and are not counted among the influential."
        )
        places = series([row.place for row in found.pinned], "or")
        nodes.insert(0, Paragraph(say(template, places=places), "caution"))
    return nodes


def _dropping(words: Vocabulary, found: Sensitivity, fit: Fit) -> Node:
    count = len(found.rows)
    template = "the most influential {noun} ({places}; Cook's distance {largest})"
    if count > 1:
        template = "the {n} most influential {noun}s ({places}; Cook's distance up to {largest})"
    places = [
        place if times == 1 else place.replace("a case", f"{times} cases", 1)
        for place, times in Counter(row.place for row in found.rows).items()
    ]
    noun = case_noun(fit)
    rows = say(
        template, n=str(count), noun=noun, places=series(places), largest=found.rows[0].value
    )
    if found.failed:
        why = "" if fit.link.straight else ", as when the outcomes are separated"
        template = f"Without {{rows}}, some coefficient could not be estimated at all{why}."
    elif not found.changes:
        template = (
            "Dropping {rows} would change no conclusion: no slope would gain or lose significance, "
            "and no significant one would leave its confidence interval."
        )
        return Paragraph(say(template, rows=rows))
    else:
        template = (
            "Dropping {rows} would change a conclusion: {changes}. If the data are sound, report "
            "the results both ways."
        )
    changes = few([_change(words, change) for change in found.changes], 3)
    advice = None if found.failed else _to_drop(fit, found.rows)
    return Paragraph(joined([say(template, rows=rows, changes=changes), advice]), "caution")


def _to_drop(fit: Fit, rows: Sequence[Row]) -> str | None:
    """A filter drops a whole row, and so cannot drop one of the cases that it counts."""
    if fit.counted:
        return None
    keys = [(row.part, row.index) for row in rows]
    step = pasting.keeping(condition_without(fit.rows("naming rows").selection.source, keys))
    return f"To fit without {'them' if rows[1:] else 'it'}, add {step}."


def decisive_notice(words: Vocabulary, found: Sensitivity, fit: Fit) -> Notice:
    places = list(dict.fromkeys(row.place for row in found.rows))
    flips = any(
        significant(c.before.p_value, c.before.level) != significant(c.after.p_value, c.after.level)
        or c.before.value * c.after.value < 0
        for c in found.changes
    )
    template = (
        "A" if flips else "The size of a"
    ) + " finding hangs on {who}: without {places}{values}, {changes}."
    fact = say(
        template,
        who="one row" if len(places) == 1 else "a few rows",
        places=series(places),
        values=bracketed(_values(words, fit, found.rows[0])) if len(places) == 1 else (),
        changes=few([_change(words, change, False) for change in found.changes], 3),
    )
    return Notice(fact, joined(["Check the data for a mistake.", _to_drop(fit, found.rows)]))


def _values(words: Vocabulary, fit: Fit, row: Row) -> Text:
    values, known = values_in(fit, row), fit.design.learned.variables
    parts = [
        (
            f"{words.name(Name.of(name))} ",
            *((v,) if isinstance(v, str) else words.value(Name.of(name), v)),
        )
        for name, v in values.items()
        if name in known
    ]
    return joined(parts, ", ") if len(parts) <= _MOST_VALUES else ()


def _change(words: Vocabulary, change: MovedSlope, why: bool = True) -> Text:
    column = words.design.columns[change.column]
    left = why and not change.before.low <= change.after.value <= change.before.high
    return say(
        "the coefficient of {term}{level} would go from {old} (*p* {old_p:=p}) to {new} "
        "(*p* {new_p:=p})" + " and so leave its confidence interval" * left,
        term=words.term(column) if words.has_labels() else column.name,
        level=change.level and f" for {change.level}",
        old=change.before.value,
        old_p=change.before.p_value,
        new=change.after.value,
        new_p=change.after.p_value,
    )


def leave_one_out_nodes(
    words: Vocabulary, scaled: Scaled, found: Mapping[str, float]
) -> list[Node]:
    fit = scaled.fit
    if math.isnan(list(found.values())[-1]):
        text = (
            "Some row has leverage 1, as the only row of a level does, so the others cannot "
            "predict it."
        )
        return [Paragraph((text,))]
    outcome = outcome_words(words, scaled)
    parts = [
        say(
            "When each {noun} is predicted from the others, {whose}*R*² goes from {own:bounded} to "
            "{left_out:bounded}, and {errors}",
            noun=case_noun(fit),
            whose=outcome.whose,
            own=found[fit.share_name],
            left_out=found["loo_r_squared"],
            errors=outcome.left_out(found),
        )
    ]
    if found["loo_r_squared"] < 0:
        parts.append(("So the model predicts new cases no better than one with no predictors.",))
    if fit.clusters:
        parts.append(("The rest of a row's cluster stays in, so a new cluster may fare worse.",))
    return [Paragraph(joined(parts))]
