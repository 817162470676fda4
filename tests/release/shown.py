"""Comparing the output that a page shows with what its commands print."""
import re

# A figure that stands alone: not a line number, nor part of a name.
FIGURE = re.compile(r"(?<![\w.:])(\d+(?:\.\d+)?)(%?)(?![\w:])")
MEASURED_LINE = re.compile(r"\d%|\bsamples\b")
POINTS = 10  # by which a share may differ
FACTOR = 10  # by which a count or a time may differ, since those depend on the machine


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def is_measured(text):
    return bool(MEASURED_LINE.search(text))


def is_close(shown, printed, percent):
    if percent:
        return abs(shown - printed) <= POINTS
    return max(shown, printed) <= FACTOR * (min(shown, printed) or 1)


def matches(shown, printed):
    if not is_measured(shown):
        return shown == printed
    return FIGURE.sub(r"#\2", shown) == FIGURE.sub(r"#\2", printed) and all(
        is_close(float(ours), float(theirs), percent)
        for (ours, percent), (theirs, _) in zip(FIGURE.findall(shown), FIGURE.findall(printed)))


def agrees(shown, printed):
    """An output without measurements is shown whole. One with them may be shown in part, and its order may vary."""
    if not is_measured(shown):
        return lines_of(shown) == lines_of(printed)
    return all(any(matches(line, other) for other in lines_of(printed)) for line in lines_of(shown))
