"""Assemble a model's explanation, and the one-screen overview around it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.analyses.coefficients.caution_words import caution_notices
from slopewise.analyses.coefficients.cautions import about_the_estimates
from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.coefficients.grids import main_grids
from slopewise.analyses.explain.account import Account, Row
from slopewise.analyses.explain.category_account import account_of
from slopewise.analyses.groups.tables import variance_grids
from slopewise.document.nodes import Heading, Node, Paragraph
from slopewise.formula.design import INTERCEPT
from slopewise.inference.units import as_listed
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording import model
from slopewise.wording.notices import Notice


def explanation(subject: Subject, level: float, working: bool, row: Row) -> list[Node]:
    account = account_of(subject, level)
    return [
        Paragraph(account.opening()),
        *_paragraphs(account.decisive),
        *account.findings(),
        *account.groups(),
        *account.rows_of_the_table(),
        *_paragraphs(account.notices()),
        *account.working(working, row),
    ]


def overview(
    subject: Subject, level: float, working: bool, row: Row, explain: bool, all_levels: bool
) -> list[Node]:
    account, scaled = account_of(subject, level, brief=not explain), subject.scaled
    tables = main_grids(subject.words, scaled, level, account.standard, all_levels)
    return [
        Heading(model.title(scaled)),
        Paragraph(account.opening()),
        *_paragraphs(account.decisive),
        *account.findings(),
        *account.groups(),
        *tables,
        *variance_grids(subject),
        *account.rows_of_the_table(),
        *_paragraphs(account.notices(tabled=True)),
        *account.working(working, row),
    ]


def _paragraphs(notices: Sequence[Notice]) -> list[Node]:
    return [notice.paragraph for notice in notices]


def overview_table(subject: Subject, level: float) -> Table:
    standard, own = account_of(subject, level).standard, partial(coefficients, level=level)
    columns = as_listed(subject.scaled, own).columns()
    if standard is not None and standard is not subject.scaled:
        betas = as_listed(standard, own)
        slopes = np.not_equal(betas.keys["term"], INTERCEPT)
        found = {
            "": betas.estimate,
            "_low": betas.conf_low,
            "_high": betas.conf_high,
            "_p_value": betas.p_value,
        }
        columns |= {f"beta{end}": np.where(slopes, values, np.nan) for end, values in found.items()}
    return subject.table(columns)


def brief(subject: Subject) -> list[Node]:
    """What a model shows of itself. It leaves out the betas, which cost a pass."""
    scaled, words = subject.scaled, subject.words
    own = as_listed(scaled, coefficients)
    return [
        Heading(model.title(scaled)),
        *main_grids(words, scaled, 0.95, None, False),
        *variance_grids(subject),
        Paragraph(Account(subject, 0.95, None, brief=True).opening()),
        *_paragraphs(caution_notices(words, about_the_estimates(subject.fit, None, own))),
    ]
