"""The numbers and labels by which questionnaires usually mark an answer as missing."""

from __future__ import annotations

import re

MISSING_LABEL = re.compile(
    r"missing|refus|declin|don.?t know|no (answer|response)|not (applicable|answered|asked)|^n/?a$",
    re.I,
)
USUAL_CODES = (
    -9999,
    -999,
    -99,
    -98,
    -88,
    -77,
    -9,
    -8,
    77,
    88,
    97,
    98,
    99,
    888,
    998,
    999,
    9999,
    99999,
)
