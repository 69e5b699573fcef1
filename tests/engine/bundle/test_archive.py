import gzip
import io
import tarfile

import pytest

from tests.support.outline import refusal
from varstack.engine.bundle.archive import read_archive
from varstack.engine.limits import DEFAULT_LIMITS, Limits


def file(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    for field, value in fields.items():
        setattr(member, field, value)
    return member, io.BytesIO(content)


def link(name, target, kind=tarfile.SYMTYPE):
    return file(name, type=kind, linkname=target)


def tar(*members, **options):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", **options) as archive:
        for member in members:
            archive.addfile(*(file(member, member.encode()) if isinstance(member, str) else member))
    return buffer.getvalue()


def read(*members, folder=None, limits=DEFAULT_LIMITS, **options):
    return read_archive(gzip.compress(tar(*members, **options)), folder, limits)


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_each_format_gives_its_files(form):
    long = "é" * 45 + "/" + "b" * 90
    found = read(file(".", type=tarfile.DIRTYPE), "./main.tf", long, "._main.tf", format=form)
    assert found.files == {"main.tf": b"./main.tf", long: long.encode()}


def test_several_gzip_streams_and_padding_are_one_archive():
    content = bytes(range(256)) * 10_000
    whole = tar(file("main.tf", content))
    data = gzip.compress(whole[:700]) + gzip.compress(whole[700:]) + bytes(99)
    assert read_archive(data, None, DEFAULT_LIMITS).files == {"main.tf": content}


def test_what_may_hold_secrets_is_dropped_and_so_is_a_link_to_it():
    found = read("main.tf", "A.TFVARS", ".git/a", link(".terraform/p", "/cache"), link("copy", "A.TFVARS"))
    assert (list(found.files), found.dropped) == (["main.tf"], (".git/", ".terraform/", "A.TFVARS", "copy"))


@pytest.mark.parametrize(
    ("folder", "expected"),
    [(None, ["m/a.tf", "main.tf"]), ("m", ["a.tf"]), ("./m/", ["a.tf"]), ("repo-1/m", ["a.tf"])],
)
def test_a_folder_is_found_inside_the_one_that_wraps_all(folder, expected):
    found = read("repo-1/main.tf", "repo-1/m/a.tf", folder=folder, pax_headers={"comment": "commit"})
    assert list(found.files) == expected


def test_a_folder_without_configuration_lists_those_with_some():
    problem = refusal(lambda: read("r/README", "r/a/main.tf", "r/b/c/main.tf.json"))
    assert problem.code == "invalid_archive"
    assert '"a", "b/c"' in problem.detail


def test_a_link_to_a_file_inside_reads_as_that_file():
    found = read(
        link("m/a.tf", "../alias/v.tf"),
        link("m/b.tf", "a.tf"),
        link("alias", "shared"),
        "shared/v.tf",
        link("m/c.tf", "shared/v.tf", tarfile.LNKTYPE),
        link("elsewhere", "/etc"),
        folder="m",
    )
    assert found.files == dict.fromkeys(["a.tf", "b.tf", "c.tf"], b"shared/v.tf")


@pytest.mark.parametrize(
    "member",
    [
        *(link("x", target) for target in ("/main.tf", "../main.tf", "missing", "x", ".")),
        *(file(name) for name in ("../x", "/x", "./main.tf", "\udcff")),
        file("x", pax_headers={"path": "a\0b"}),
        file("x", type=tarfile.CHRTYPE),
        file("x", type=tarfile.FIFOTYPE),
    ],
)
def test_a_bad_member_is_refused(member):
    assert refusal(read, "main.tf", member).code == "invalid_path"


WHOLE = tar("main.tf", "other.tf")
PACKED = gzip.compress(WHOLE)
DAMAGED = {
    "empty": b"",
    "zip": b"PK\x03\x04",
    "not compressed": WHOLE,
    "not a tar": gzip.compress(b"text" * 500),
    "no checksum": PACKED[:-8],
    "wrong checksum": PACKED[:-8] + bytes(4) + PACKED[-4:],
    "trailing bytes": PACKED + b"junk",
    "cut between members": gzip.compress(WHOLE[:1024]),
    "damaged header": gzip.compress(WHOLE[:1024] + b"x" + WHOLE[1025:]),
    "wiped header": gzip.compress(WHOLE[:1024] + bytes(512) + WHOLE[1536:]),
    "sparse": gzip.compress(tar(file("main.tf", pax_headers={"GNU.sparse.major": "1"}))),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_archive_is_refused(name):
    assert refusal(read_archive, DAMAGED[name], None, DEFAULT_LIMITS).code == "invalid_archive"


@pytest.mark.parametrize(
    ("limit", "size", "members"),
    [
        ("archive_bytes", 10, []),
        ("archive_files", 2, ["a", "b"]),
        ("unpacked_bytes", 50_000, [file(".git/a", bytes(60_000))]),
        ("unpacked_bytes", 50_000, [file("a", pax_headers={"comment": "1" * 60_000})]),
        ("unpacked_bytes", 50_000, [file("a", bytes(20_000)), link("b", "a"), link("c", "a")]),
    ],
)
def test_a_limit_is_named(limit, size, members):
    problem = refusal(lambda: read("main.tf", *members, limits=Limits(**{limit: size})))
    assert problem.code == "limit_exceeded"
    assert limit.upper() in problem.detail


def test_a_size_is_refused_before_anything_is_unpacked():
    header = file("main.tf", size=10**12)[0].tobuf()
    assert refusal(read_archive, gzip.compress(header), None, DEFAULT_LIMITS).code == "limit_exceeded"
