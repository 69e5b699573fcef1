"""Seeded inputs for the readers: valid samples, damaged a little."""

import gzip
import io
import re
import tarfile
from collections.abc import Sequence
from random import Random

EXPRESSIONS = (
    "1 + 2.5 * -3 % 1e3 - a / b",
    "!a && b || c == d != (e <= f) ? g : h ? i : j",
    'a.b[0].c["k"][i].0',
    "a.*.b.0[1] == a[*].b[*].c",
    'core::max(1, f(), provider::p::g("x",), [2, 3]...)',
    '[\n  1, # one\n  "two", /* two */\n  null,\n]',
    '{\n  a = 1\n  "b" : true, (c) = [], if = {}\n  é-1 = in // note\n}',
    "[for k, v in a : v if k]",
    "{\nfor v in a :\n v.k => v... if\n v }",
    "(\n a\n .b\n [ * ]\n ? 1\n : 2\n)",
    r'"a \" \\ \n \u00e9 \U0001F600 $${b} %%{c} $ % ${d}"',
    '"%{ if a ~} b %{~ else }${~ "${c}" ~}%{ endif }%{ for k, v in d }${v}%{ endfor }"',
    "<<EOT\n  a ${b} $${c} 5%\n%{ if d }\\e%{ endif }\nEOT",
    "f(<<-A\n    a\n\n  ${<<A\nb\nA\n}\n  A\n, 1)",
)
BODIES = (
    'variable "a" {\n  type = list(string)\n\n  validation {\n    condition = true\n  }\n}\n',
    'b l "m" {}\nc { for = { d = 1 } }\r\nin = 1 # note\n',
    *(f"x = {expression}\n" for expression in EXPRESSIONS),
)
HCL_PIECES = (
    *"()[]{}\",.:?=!<>+-*/%&|~$#\\'; \t\n\n\r0e_a“\xa0\ufeffé",
    *("\r\n", "${", "%{", "~}", "$${", "=>", "...", "::", "/*", "*/", "//", "[*]", ".*", "1.0", "\\u12"),
    *(" for ", " in ", " if ", "else", "endif", "endfor", "null", "true", "<<EOT\n", "\nEOT\n", "<<-"),
)

JSON_VALUES = (
    '{"a": [1, -0.5, 2E+3, true, false, null], "b": {"//": {}}}',
    r'["a\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00", "é", []]',
    '{\r\n\t"k": "${a} %{ if b }c%{ endif }"\n}',
)
JSON_PIECES = (*"[]{}\",:\\ \t\n\r0-+.eE/'=“\x7f\x01\ufeff", "null", "\\u", "\\ud800", "${", "NaN")

SCRIPTS = (
    '#!/bin/sh\nset -eu\nexport TF_VAR_a=\'x y\' TF_VAR_b="p\\"q"\nTF_VAR_c=1; export TF_VAR_c # note\n',
    "if [ -f x ]; then\n  A=$(cat x)\nfi\ncat <<EOF\ntext\nEOF\nTF_VAR_a='one\ntwo'\n",
    '# note\nTF_VAR_a = plain text # note\nOTHER="${HOME}"\nTF_VAR_b=["a", "b"]\nTF_VAR_c=\n',
)
SCRIPT_PIECES = (*"'\"\\$`(){}[];&|<>#~= \t\n\r“\0", "TF_VAR_", "export ", "<<", "${", "if ", "fi", "\\\n")

_TEMPLATE_TEXT = (*"  \t\n\n\n$$%%{~ax\xa0\u0301é\\", "  ", "\n  ", "\r\n", "$${", "%%{", "E", "\x1c", "\r")

_PART = re.compile(r"\w+|.", re.DOTALL)
_MEMBER_NAMES = (
    "main.tf",
    "./a/b.tf",
    "a",
    "a/c",
    "../x",
    "/x",
    "x" * 120,
    "é.tf",
    ".git/x",
    "a.tfvars",
    ".",
)
_MEMBER_TYPES = (*[tarfile.REGTYPE] * 4, tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE, tarfile.FIFOTYPE)


def mutated(random: Random, samples: Sequence[str], pieces: Sequence[str]) -> str:
    """A sample with one to three of its words or signs removed, replaced, or added to."""
    parts = _PART.findall(random.choice(samples))
    for _ in range(random.choice((1, 1, 2, 3))):
        start = random.randrange(len(parts) + 1)
        donor = _PART.findall(random.choice(samples))[random.randrange(20) :][: random.randrange(8)]
        piece = [random.choice(pieces)]
        parts[start : start + random.choice((0, 0, 1, 2))] = random.choice(([], piece, piece, piece, donor))
    return "".join(parts)


def template(random: Random, depth: int = 0) -> str:
    """The inside of a heredoc, dense in blanks, signs, strip markers and directives."""

    def sequence(sign: str, content: str) -> str:
        return f"{sign}{{{random.choice(('', '~'))}{content}{random.choice(('', '~'))}}}"

    parts = []
    for _ in range(random.randrange(1, 8 if depth == 0 else 4)):
        choice = random.random()
        if choice < 0.7 or depth == 2:
            parts += random.choices(_TEMPLATE_TEXT, k=random.randrange(1, 4))
        elif choice < 0.85:
            parts.append(sequence("$", '" i "'))
        else:
            opener, closer = random.choice((("if true", "endif"), ("for v in [1, 2]", "endfor")))
            parts += [sequence("%", opener), template(random, depth + 1), sequence("%", closer)]
    return "".join(parts)


def mutated_archive(random: Random) -> bytes:
    """A tar.gz of odd members, perhaps damaged under or over the compression."""
    buffer = io.BytesIO()
    form = random.choice((tarfile.GNU_FORMAT, tarfile.PAX_FORMAT))
    with tarfile.open(fileobj=buffer, mode="w", format=form) as archive:
        archive.addfile(tarfile.TarInfo("variables.tf"))
        for name in random.sample(_MEMBER_NAMES, random.randrange(4)):
            member = tarfile.TarInfo(name)
            member.type, member.linkname = random.choice(_MEMBER_TYPES), random.choice(_MEMBER_NAMES)
            member.size = random.randrange(600) if member.isreg() else 0
            archive.addfile(member, io.BytesIO(bytes(member.size)))
        used = archive.offset
    tar = bytearray(buffer.getvalue())
    for _ in range(random.randrange(3)):
        _damage_block(random, tar, random.randrange(used // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE)
    data = bytearray(gzip.compress(tar, compresslevel=1, mtime=0))
    if random.random() < 0.2:
        start = random.randrange(len(data))
        data[start : start + random.choice((1, len(data)))] = random.randbytes(random.randrange(2))
    return bytes(data)


def _damage_block(random: Random, tar: bytearray, block: int) -> None:
    """Change a byte of a name, a size, a type or a link, and mend the checksum so that it is read."""
    offset = random.choice((random.randrange(12), 124, random.randrange(124, 136), 156, 157, 345))
    tar[block + offset] = random.choice(b"\0\x80\xff-/.017xgLKS ")
    tar[block + 148 : block + 156] = b" " * 8
    tar[block + 148 : block + 155] = b"%06o\0" % sum(tar[block : block + tarfile.BLOCKSIZE])
