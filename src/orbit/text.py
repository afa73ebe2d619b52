"""Make untrusted text safe to show, and write numbers and times for people."""

import time

# By a session's state.
ICONS = {"needs attention": "▲", "working": "●", "finished": "◆", "shell": "○", "idle": "·"}

# Control characters become their visible symbols, so that an escape sequence reads as text.
# Direction overrides go too: they can make a command read as a different one.
_VISIBLE = {
    **{code: 0x2400 + code for code in range(0x20) if code != 0x0A},
    0x09: 0x20,
    0x7F: 0x2421,
    **dict.fromkeys(
        (*range(0x80, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A), 0x10EEEE), 0xFFFD
    ),
}


def plain(text: str) -> str:
    """`text` with nothing in it that a terminal would obey. Line breaks are kept."""
    if text.isprintable():
        return text
    return text.replace("\r\n", "\n").replace("\t", "    ").translate(_VISIBLE)


def printable(text: str) -> str:
    """As `plain`, but tabs stay, as code may depend on them."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "\t".join(map(plain, text.split("\t")))


def one_line(text: str, limit: int = 400) -> str:
    """The start of `text` as one plain line."""
    line = plain(" ".join(text.lstrip()[: limit + 1].split()))
    return line if len(text.strip()) <= limit else line[: limit - 1] + "…"


def count(number: int | None) -> str:
    """`12.3k`, `4.5M`; a dash if unknown."""
    if number is None:
        return "–"
    if number < 1000:
        return str(number)
    value = float(number)
    for suffix in "kMBT":
        value /= 1000
        if value < 999.5:
            return f"{value:.1f}{suffix}" if value < 99.95 else f"{value:.0f}{suffix}"
    return f"{number:.1e}"


def age(seconds: float) -> str:
    """`12s`, `40m`, `3d`."""
    for size, unit in ((365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def rfc3339(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
