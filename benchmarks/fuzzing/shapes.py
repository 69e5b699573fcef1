"""Long inputs, each a few parts repeated `n` times, on which reading might take more than linear time."""

import gzip
import io
import tarfile
from collections.abc import Callable, Iterable


def numbered(pattern: str, n: int) -> str:
    return "".join(pattern.replace("#", str(index)) for index in range(n))


def _archive(members: Iterable[tarfile.TarInfo]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for member in (tarfile.TarInfo("main.tf"), *members):
            archive.addfile(member)
    return gzip.compress(buffer.getvalue())


def _member(name: str, **fields: object) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(member, field, value)
    return member


SHAPES: dict[tuple[str, str], Callable[[int], str | bytes]] = {
    ("expression", "sum"): lambda n: "1" + "-1" * n,
    ("expression", "mixed operators"): lambda n: "1" + "*1+1==1&&1||1" * (n // 5),
    ("expression", "attributes"): lambda n: "a" + ".b" * n,
    ("expression", "indexes and splats"): lambda n: "a" + ".*.b[0]" * (n // 3),
    ("expression", "conditionals"): lambda n: "a?b:" * n + "c",
    ("expression", "unfinished conditionals"): lambda n: "a?b:" * n,
    ("expression", "negations"): lambda n: "!" * n + "a",
    ("expression", "list"): lambda n: "[" + "1," * n + "]",
    ("expression", "object"): lambda n: "{" + "a=1\n" * n + "}",
    ("expression", "arguments"): lambda n: "f(" + '"a",' * n + ")",
    ("expression", "namespaces"): lambda n: "a::" * n + "f()",
    ("expression", "brackets"): lambda n: "[" * n,
    ("expression", "digits and dots"): lambda n: "1." * n + "." * n,
    ("expression", "escapes"): lambda n: '"' + "\\n$%$${" * n + '"',
    ("expression", "interpolations"): lambda n: '"' + "${a~} " * n + '"',
    ("expression", "directives"): lambda n: '"' + "%{if a}b%{endif}" * (n // 3) + '"',
    ("expression", "unclosed directives"): lambda n: '"' + "%{if a}" * n + '"',
    ("expression", "heredoc"): lambda n: "<<-E\n" + "  a $ % \n" * n + "E\n",
    ("expression", "unclosed heredocs"): lambda n: "<<E\n" * n,
    ("expression", "unclosed string"): lambda n: '"' + "a$" * n,
    ("expression", "comments"): lambda n: "[" + "/* a */ # b\n" * n + "]",
    ("expression", "unclosed comments"): lambda n: "[" + "/* " * n,
    ("template", "carriage returns"): lambda n: "a\r" * 10 * n,
    ("body", "attributes"): lambda n: numbered("a# = 1\n", n),
    ("body", "duplicates"): lambda n: "a = 1\n" * n,
    ("body", "blocks"): lambda n: "b {}\n" * n,
    ("body", "labels"): lambda n: "b " * n + "{}",
    ("body", "blanks"): lambda n: " " * 10 * n + "\n" * n,
    ("json", "array"): lambda n: '{"a":[' + "1," * n + "1]}",
    ("json", "templates"): lambda n: "{" + numbered('"a#":"${a}",', n) + '"z":1}',
    ("json", "escapes"): lambda n: '{"a":"' + "\\n" * n,
    ("json", "blocks"): lambda n: '{"b":{' + '"l":{},' * n + '"l":{}}}',
    ("shell", "assignments"): lambda n: numbered("export TF_VAR_a#=1\n", n // 10),
    ("shell", "pieces"): lambda n: "TF_VAR_a=" + "'a'$\\b" * n,
    ("shell", "braces"): lambda n: "A=" + "${a" * n,
    ("shell", "blanks in quotes"): lambda n: "A='\n" + " " * 10 * n + "'",
    ("shell", "here-documents"): lambda n: "cat <<E\nE\n" * n,
    ("dotenv", "assignments"): lambda n: numbered("TF_VAR_a#=1\n", n // 10),
    ("dotenv", "blanks"): lambda n: "export" + " " * n + "!\n" + " " * n + "TF_VAR_a='b'" + " " * n + "c\n",
    ("archive", "files"): lambda n: _archive(_member(f"f{index}") for index in range(n // 10)),
    ("archive", "links"): lambda n: _archive(
        _member(f"f{index}", type=tarfile.SYMTYPE, linkname="main.tf") for index in range(n // 10)
    ),
    ("archive", "pax digits"): lambda n: _archive([_member("f", pax_headers={"comment": "1" * 10 * n})]),
    ("archive", "empty gzip streams"): lambda n: gzip.compress(b"") * (n // 10) + _archive([]),
}
