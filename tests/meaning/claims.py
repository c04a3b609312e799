"""Reads finished English back into claims, knowing words and brackets but no whole sentence.

When the wording changes, add the new words to the lexicon. Its entries are regular expressions
that match whole words in any case.
"""

import html
import re
from dataclasses import dataclass

# Each pair is (up, down).
OPPOSITES = [
    ("higher", "lower"),
    ("positive(?:ly)?", "negative(?:ly)?"),
    ("rises?", "falls?"),
    ("increases?", "decreases?"),
]
TURNS = ("peak", "low")
SKEWS = ("right", "left")
TAILS = ("heavy-tailed", "light-tailed")
INSIDE = ("inside", "outside")
FIT = ("improved?s?", "worsen(?:ed|s)?")
ORDER = ("overlaps?", "masks?")  # A term adds more when it enters first, or when it enters last.
SIDES = (r"above|\+1 SD", "below|-1 SD")
AGREEMENT = ("agrees?", "disagrees?")
# A clause with words of both lists is read as not significant.
SIGNIFICANT = [
    "significant(?:ly)?",
    "clear(?:ly)?",
    "evidence",
    "count against",
    "more than chance",
    "differs? (?:with|from|between)",
    "changes? with",
    "depends on",
    r"these \w+ differ",
]
NOT_SIGNIFICANT = [
    r"not (?:\w+ )?(?:significant|clear)(?:ly)?",
    "no evidence",
    "uncertain",
    "weak",
    "not settle",
    "compatible",
    "chance could",
]
# Phrases with a word of the lexicon, or a variable's name, that claim nothing about it.
ASIDES = [
    r"(?:lower|higher)-order",
    r"negative binomial|higher category|a positive slope means higher",
    r"holding .*? constant",
    r"with [\w ]+ (?:at (?:its|their) means?|(?:averaged over|at the average of) \w+ levels)",
    r"an uncertain direction .*",
    r"over typical values of \w+",
    r"a comparison that is not .*",
]
# What makes the number beside it a ratio, or a signed effect.
RATIO_BEFORE, RATIO_AFTER = "[OR]R =|multiplied by", "times as high"
EFFECT_BEFORE = "b =|β =|difference ="
INSTEAD = "instead of"

NUMBER = r"(?<![\w.])-?(?:\d[\d,]*\.\d+|\d+(?:,\d{3})*|\.\d+)(?:e[-+]\d+)?"
UP, DOWN = ("|".join(words) for words in zip(*OPPOSITES, strict=True))
END = rf"({NUMBER})%?(?: ({UP}|{DOWN}))?"
INTERVAL = re.compile(rf"\bCI[a-z ]*\[?{END}(?: to |, ){END}(?: times)?")


def has(words, text):
    pattern = words if isinstance(words, str) else "|".join(words)
    return bool(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.IGNORECASE))


def side(pair, text):
    """1 if only the first of two opposite words is there, -1 if only the second, or else 0."""
    return has(pair[0], text) - has(pair[1], text)


class Printed(float):
    """A number that knows how coarsely it was rounded."""

    def __new__(cls, text):
        self = super().__new__(cls, text.replace(",", ""))
        digits, _, power = text.partition("e")
        self.slack = 0.501 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
        if re.fullmatch(r"[1-9]\d\d0{3,}", text.replace(",", "")):  # A huge ratio has three digits.
            self.slack *= 10 ** (len(text.replace(",", "")) - 3)
        return self

    def shows(self, value, within=0.0):
        return abs(self - value) <= self.slack + within


def numbers(text):
    return [Printed(found) for found in re.findall(NUMBER, text)]


def without_brackets(text):
    while (shorter := re.sub(r" ?\([^()]*\)", "", text)) != text:
        text = shorter
    return text


@dataclass
class Direction:
    """A claim that something goes up (1) or down (-1), perhaps by a printed amount."""

    sign: int
    kind: str  # word, amount, percent, points, ratio or effect
    size: Printed | None = None

    @property
    def value(self):
        return self.size if self.kind in ("ratio", "effect") else self.sign * self.size


@dataclass
class Clause:
    text: str
    earlier: list  # The clauses before it in its paragraph, or those that lead into its list.
    lead: str = ""

    def __repr__(self):
        return repr(f"{self.lead} {self.text}".strip())

    @property
    def claim(self):
        return re.sub("|".join(ASIDES), "", self.text, flags=re.IGNORECASE)

    @property
    def directions(self):
        """Those of estimates, in order. The ends of intervals are left to `interval`."""
        pattern = (
            rf"(?:{RATIO_BEFORE}) (?P<ratio>{NUMBER})|(?P<times>{NUMBER}) (?:{RATIO_AFTER})"
            rf"|\b(?:{EFFECT_BEFORE}) (?P<effect>{NUMBER})"
            rf"|(?:(?P<size>{NUMBER})(?P<unit>%?(?: [A-Za-z]+){{0,2}}) )?\b(?P<way>{UP}|{DOWN})\b"
        )
        found = []
        for match in re.finditer(pattern, INTERVAL.sub("", self.claim)):
            if text := match["ratio"] or match["times"]:
                size = Printed(text)
                found.append(Direction((size > 1) - (size < 1), "ratio", size))
            elif match["effect"]:
                size = Printed(match["effect"])
                found.append(Direction((size > 0) - (size < 0), "effect", size))
            elif match["size"]:
                unit = match["unit"]
                kind = "percent" if "%" in unit else "points" if "points" in unit else "amount"
                found.append(Direction(side((UP, DOWN), match[0]), kind, Printed(match["size"])))
            else:
                found.append(Direction(side((UP, DOWN), match[0]), "word"))
        return found

    @property
    def interval(self):
        """The estimate before the first interval, and that interval's ends, with their signs."""
        if not (match := INTERVAL.search(self.text)):
            return None
        before = [
            d for d in Clause(self.text[: match.start()], []).directions if d.size is not None
        ]
        if not before:
            return None
        estimate = before[-1]
        usual = 1 if estimate.kind in ("ratio", "effect") else estimate.sign
        ends = [
            Printed(size) * (side((UP, DOWN), way) if way else usual)
            for size, way in (match.group(1, 2), match.group(3, 4))
        ]
        return estimate, min(ends), max(ends)

    @property
    def verdict(self):
        """True for significant, False for not significant, None if it does not say."""
        if has(NOT_SIGNIFICANT, self.claim):
            return False
        return True if has(SIGNIFICANT, self.claim) else None

    def figure(self, symbol):
        """The number that a symbol is said to equal, as in "t(12) = 2.5", or None."""
        match = re.search(rf"(?<!\w)(?:{symbol})(?:\([\d, ]+\))? = ({NUMBER})", self.text)
        return match and Printed(match[1])

    @property
    def p_values(self):
        """A bound such as "< .001" is read as a value just beyond it."""
        found = re.findall(rf"\bp ([=<>]) ({NUMBER})", self.text)
        return [float(p) + {"=": 0, "<": -1e-9, ">": 1e-9}[relation] for relation, p in found]


@dataclass
class Grid:
    title: str
    headings: list
    rows: list


def plain(markdown):
    """Without emphasis, and with ★ for each star that a reader would see."""
    text = (
        html.unescape(markdown.replace(r"\*", "★").replace(r"\|", "¦"))
        .replace("*", "")
        .replace("\\", "")
    )
    return " ".join(text.replace("−", "-").split())


def spelt_out(paragraph):
    """Each item of a list with its own direction and "CI", and a rate as an amount."""
    if agreed := re.search(rf"goes with ({UP}|{DOWN}) [^.]*?: by (.*?\))\.", paragraph):
        items = re.sub(rf"({NUMBER}) for", rf"\1 {agreed[1]} for", agreed[2])
        paragraph = paragraph.replace(agreed[0], f"goes with {items}.")
    for verb, way in (("rises", "higher"), ("falls", "lower")):
        paragraph = re.sub(rf"{verb} at a rate of (.*?) (per|for) ", rf"is \1 {way} \2 ", paragraph)
    return re.sub(rf"\((?={END} to {END}[,)])", "(CI ", paragraph)


def split(paragraph):
    """At full stops and semicolons that are outside brackets, and between the items of a list."""
    depth, start = 0, 0
    for i, letter in enumerate(paragraph):
        depth += (letter == "(") - (letter == ")")
        rest = paragraph[i + 1 :]
        item = letter == ")" and re.match(
            rf"(?:,| and| to) (?={NUMBER}\D*({UP}|{DOWN}|times))", rest
        )
        if not depth and (
            (letter in ".;" and rest[:1] == " ") or (item and "CI" in paragraph[start:i])
        ):
            yield paragraph[start : i + 1]
            start = i + 1 + (item.end() if item else 1)
    yield paragraph[start:]


class Reading:
    """The clauses and tables of a piece of Markdown."""

    def __init__(self, markdown):
        self.clauses, self.grids, paragraph = [], [], []
        markdown = re.sub(r"```.*?```", "", markdown, flags=re.DOTALL)
        self.text = plain(markdown)
        for block in markdown.strip().split("\n\n"):
            lines = [plain(line) for line in block.strip().splitlines()]
            if block.startswith("|"):
                head, _, *rows = ([c.strip() for c in x[1:-1].split("|")] for x in lines)
                self.grids.append(Grid(paragraph[-1].text if paragraph else "", head, rows))
            elif block.startswith("- "):
                for line in lines:
                    self._add(line[2:], [c for c in paragraph[-1:] if c.text.endswith(":")])
            else:
                paragraph = self._add(" ".join(lines), [])

    def _add(self, paragraph, lead):
        found = []
        for text in split(spelt_out(paragraph)):
            found.append(Clause(text, [*lead, *found], lead[0].text if lead else ""))
        self.clauses += found
        return found
