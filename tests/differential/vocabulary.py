"""Literals for the generator: each word of `WORDS` gives source text for one kind of argument."""

import base64
import functools
import json

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

STRINGS = (
    "", "a", "b", "c", "a", "b", "id", "A", "abc", "a b", " a ", "a,b,,c", "Hello, World", "a-b_c.d/e", "1",
    "0", "10", "-1.5", "1e2", "true", "false", "null", "yes", "~", "a: b", "- a", "#a", "2001-01-02", "a\n",
    "a\r\nb\n\n", "\ta\n b", "<a&b>", 'q"\\', "${a}", "%{a}", "\x00\x7f", "\u2028\x85\xa0", "é",
    "e\u0301", "\u0301", "ßİǆſ", "ΑΣ ς", "日本語", "～", "🚀", "👩‍👩‍👧🇳🇱", "क्षि", "long words " * 9,
)  # fmt: skip
NUMBERS = (
    "0", "1", "2", "3", "1", "2", "10", "-1", "-7", "255", "0.5", "0.1", "0.2", "-2.5", "1.10", "1e3", "-0",
    "1e-7", "1e21", "1e100", "9007199254740993", "9223372036854775807", "9223372036854775808", "(1 / 3)",
    "123456789012345678901234567890.123456789", "12345678901", "0.30000000001", "(1 / 0)",
)  # fmt: skip
_PATTERN_PARTS = (
    "a", "b", "l+", ".", ".*", "a*", "b?", "[a-c]", "[^a]", r"\d+", r"\w", r"\s", r"\b", "^", "$", "|", "(a)",
    "(b)?", "(.)", "(?:a|b)", "(?P<n>.)", r"(?<m>\w+)", "(?i)", "(?m)", "(?s)", "(?U)", ".{1,2}", r"\pL",
    r"\p{Han}", "[[:upper:]]", r"\z", r"\Q.\E", r"\x41", "é", ".*?", r"\B", "(?=a)", r"\1", "(",
)  # fmt: skip
_DATE_PARTS = (
    "YYYY", "YY", "M", "MM", "MMM", "MMMM", "D", "DD", "EEE", "EEEE", "h", "hh", "H", "HH", "AA", "aa", "m",
    "mm", "s", "ss", "Z", "ZZZ", "ZZZZ", "ZZZZZ", "'T'", "''", "'o''c'", "-", ":", "é", "Y", "x",
    "'",
)  # fmt: skip
_YAML_SCALARS = (
    "a", "1", "-1.5", "1e3", "0x1F", "010", "0o17", "1_0", "+1", ".5", "1.", ".inf", "-.Inf", "~", "null", "",
    "yes", "N", "off", "True", "2001-01-02", "2001-01-02T03:04:05+01:00", "'1'", '"a\\n"', "1:30",
    "é", "[]", "[1, a]", "{b: 1}", "!!str 1", "!!int '1'", "!!float 1", "!!binary YQ==", "&x 1",
    "*x", "|\n  a\n  b",
)  # fmt: skip
_JSON_SCALARS = (
    "1", "-0", "1.50", "1e2", "1E400", "true", "null", '"a"', '"\\u00e9"', '"\\ud83d"', "01", "'a'",
)  # fmt: skip


def quote(text):
    """The HCL literal of a string."""
    return json.dumps(text, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")


@functools.cache
def bundle():
    """The files that the file functions are given. The key is new each time, and no result shows it."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return {
        "files/a.txt": "héllo\n".encode(),
        "files/empty.txt": b"",
        "files/sub/b.bin": b"\xff\x00",
        "files/plain.tftpl": b"${a}",
        "files/loop.tftpl": b"%{ for x in a ~}\n  ${upper(x)}\n%{ endfor ~}\n",
        "rsa/key.pem": key.private_bytes(*form, serialization.NoEncryption()),
        "rsa/message": base64.b64encode(key.public_key().encrypt(b"message", padding.PKCS1v15())),
    }


def _one_of(*texts):
    return lambda random: quote(random.choice(texts))


def _joined(parts, separator=""):
    return lambda random: quote(separator.join(random.choices(parts, k=random.randint(1, 3))))


def _whole(low, high):
    return lambda random: str(random.randint(low, high))


def _number(random):
    if random.random() < 0.8:
        return random.choice(NUMBERS)
    return f"{random.uniform(-20, 100):.{random.randrange(6)}f}"


def _verb(verbs):
    def word(random):
        flags = "".join(random.sample("+-# 0", random.choice((0, 0, 1, 1, 2))))
        width, precision = random.choice(("", "", "1", "7", "12")), random.choice(("", "", ".0", ".2", ".20"))
        index = random.choice(("", "", "", "", "[1]"))
        return quote(
            f"{random.choice(('', 'a', '%%'))}%{flags}{width}{precision}{index}{random.choice(verbs)}"
        )

    return word


def _timestamp(random):
    day = random.choice(("2024-02-29", "1999-12-31", "2018-01-02", "0001-01-01", "9999-12-31", "2023-02-29"))
    time = random.choice(
        ("00:00:00", "23:59:59", "12:04:05", "08:30:00.25", "13:00:00", "01:02:03", "1:02:03")
    )
    return quote(f"{day}T{time}{random.choice(('Z', 'Z', 'Z', '+00:00', '-08:00', '+05:30', '+24:00'))}")


def _prefix(random):
    if random.random() < 0.7:
        address = random.choice(
            ("10.0.0.0", "192.168.1.77", "0.0.0.0", "255.255.255.255", "010.1.0.0", "1.2.3")
        )
        return quote(f"{address}/{random.choice((0, 8, 16, 16, 20, 24, 24, 31, 32, 33))}")
    address = random.choice(("fd00::", "2001:DB8:0:0:1::1", "::", "::ffff:1.2.3.4"))
    return quote(f"{address}/{random.choice((0, 32, 56, 64, 104, 120, 128))}")


def _json_document(random, depth=2):
    if depth == 0 or random.random() < 0.4:
        return random.choice(_JSON_SCALARS[:-2] * 4 + _JSON_SCALARS)
    items = [_json_document(random, depth - 1) for _ in range(random.randrange(4))]
    if random.random() < 0.5:
        return f"[{', '.join(items)}]"
    return "{" + ",".join(f'"{random.choice("abc")}": {item}' for item in items) + "}"


def _yaml_document(random):
    scalars = random.choices(_YAML_SCALARS, k=random.randint(1, 3))
    keys = random.choices(("a", "b", "c", "a", "1", "on", "<<"), k=3)
    sequence = "".join(f"- {scalar}\n" for scalar in scalars)
    mapping = "".join(f"{key}: {scalar}\n" for key, scalar in zip(keys, scalars, strict=False))
    return quote(random.choice((scalars[0], sequence, mapping, f"---\n{mapping}")))


def _csv_document(random):
    cells = ("a", "b", "c", "1", "", " x", '"q,""r"', '"l\nm"', "é", "d", "e", 'x"y')
    width = random.randint(1, 3)
    rows = [",".join(random.sample(cells, width)) for _ in range(random.randint(1, 3))]
    return quote(random.choice(("\n", "\r\n", "\n\n")).join(rows) + random.choice(("", "\n", "\n", ",")))


WORDS = {
    "string": _one_of(*STRINGS),
    "number": _number,
    "bool": lambda random: random.choice(("true", "false")),
    "name": _one_of("a", "b", "c", "id"),
    "fragment": _one_of("", "a", "b", "l", ",", " ", "\n", "ab", "e", "\u0301"),
    "numeral": _one_of("1", "-2.50", "+3", "1e3", ".5", "5.", "010", "Inf", "1p2", "0x1", "1_0", " 1", "1e"),
    "truth": _one_of("true", "false", "1", "0", "True"),
    "digits": _one_of("0", "101", "-11", "+7", "fF", "zZ", "10" * 40, "-0", "", "1_0", "0x1"),
    "base": lambda random: str(random.choice((2, 8, 10, 16, 16, 36, 37, 62, 62, 63, 1))),
    "index": lambda random: str(random.choice((0, 0, 0, 0, 1, 1, 2))),
    "small": _whole(0, 5),
    "offset": _whole(-6, 9),
    "pattern": _joined(_PATTERN_PARTS),
    "slashed": lambda random: quote("/" + "".join(random.choices(_PATTERN_PARTS, k=2)) + "/"),
    "replacement": _joined(("", "-", "$0", "$1", "${1}", "$n", "${m}", "$$", "$", "$1a", "\\1")),
    "string_verb": _verb("sqv"),
    "number_verb": _verb("vdfeEgGs"),
    "whole_verb": _verb("bdoxX"),
    "any_verb": _verb("vvvvtz"),
    "timestamp": _timestamp,
    "duration": _joined(("1h", "-1h", "30m", "1.5s", "999ms", "1µs", "0", "8760h", ".5h", "2m", "10s", "1d")),
    "date_format": _joined(_DATE_PARTS, " "),
    "prefix": _prefix,
    "json": lambda random: quote(_json_document(random)),
    "yaml": _yaml_document,
    "csv": _csv_document,
    "base64": _one_of("", "YQ==", "aMOpbGxv", "YQBiAA==", "YW\nJj", "YR==", "/w==", "YQ", "Y-=="),
    "encoding": _one_of(
        "UTF-8", "UTF-16LE", "utf-16be", "UTF-16", "latin1", "windows-1252", "Shift_JIS", "x"
    ),
    "namespace": _one_of("dns", "url", "oid", "x500", "6ba7b810-9dad-11d1-80b4-00c04fd430c8", "DNS"),
    "path": _one_of("", "/", "a", "a/b.c", "/a/b/", "a//b/../c", "./a", "..", "a\\b"),
    "file": _one_of(
        "files/a.txt", "./files/sub/../a.txt", "files/empty.txt", "files/sub/b.bin", "files", "none"
    ),
    "folder": _one_of("files", "./files/", "files/sub", "none"),
    "glob": _one_of("*", "**", "*.txt", "**/*.bin", "sub/?.*", "{a,empty}.txt", "[a-e]*", "[^a]*", "["),
    "template": _one_of("${a}", "x${a}", "%{ if a == a }y%{ endif }", "${length(a)}", "$${a}", "${b}", "${"),
    "template_file": _one_of("files/plain.tftpl", "files/loop.tftpl", "files/a.txt"),
    "arithmetic": lambda random: random.choice("+-*/%"),
    "comparison": lambda random: random.choice(("<", "<=", ">", ">=")),
    "equality": lambda random: random.choice(("==", "!=")),
    "logic": lambda random: random.choice(("&&", "||")),
    "strip": lambda random: random.choice(("", "~")),
}
OPERATORS = frozenset({"arithmetic", "comparison", "equality", "logic", "strip"})
