from ..table import Random, fixed, op
from ..texts import random_text, text

r = Random()
LINES = random_text(r, 500)
REPLACEMENTS = [
    (r"[!-/]|<br\s*/?>", " "),
    (r"(a|ab)(c|bc?)*?(\d)?", r"<\3\\\2\1\0>"),
    (r"^\s+|\s+$|\b", "|"),
    (r"(?im)^[^\pL\n]{1,2}|\x{3c3}|x*", "."),
]

CASES = [
    case.only("unknown")
    for case in [
        *(
            op("StaticRegexReplace", LINES, pattern=a, rewrite=b).also(text())
            for a, b in REPLACEMENTS
        ),
        op("RegexReplace", LINES, fixed("[^ -~]."), fixed("?"), replace_global=False),
        op("StaticRegexFullMatch", LINES, pattern=r"(?s)[[:alpha:]].*[^a]|\W{0,3}"),
        op("RegexFullMatch", text("a" * 20_000, "ab"), fixed("(a|aa)+b")),
    ]
]
