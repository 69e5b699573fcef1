"""The character encodings that Terraform knows, by their IANA names, on top of Python's codecs."""

import codecs
import functools
import re

from varstack.engine.functions.textual import WHITESPACE

# By Python's codec: its IANA names. Python's own aliases would accept names that Terraform refuses.
_SINGLE_BYTE = {
    "ascii": (
        "us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii"
    ),
    "iso8859-1": "iso-8859-1 iso_8859-1 iso_8859-1:1987 iso-ir-100 latin1 l1 ibm819 cp819 csisolatin1",
    "iso8859-2": "iso-8859-2 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2",
    "iso8859-3": "iso-8859-3 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3",
    "iso8859-4": "iso-8859-4 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4",
    "iso8859-5": "iso-8859-5 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic",
    "iso8859-6": (
        "iso-8859-6 iso_8859-6 iso_8859-6:1987 iso-ir-127 ecma-114 asmo-708 arabic "
        "csisolatinarabic iso-8859-6-e iso_8859-6-e csiso88596e iso-8859-6-i iso_8859-6-i"
        " csiso88596i"
    ),
    "iso8859-7": (
        "iso-8859-7 iso_8859-7 iso_8859-7:1987 iso-ir-126 elot_928 ecma-118 greek greek8 csisolatingreek"
    ),
    "iso8859-8": (
        "iso-8859-8 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew "
        "iso-8859-8-e iso_8859-8-e csiso88598e iso-8859-8-i iso_8859-8-i csiso88598i"
    ),
    "iso8859-9": "iso-8859-9 iso_8859-9 iso_8859-9:1989 iso-ir-148 latin5 l5 csisolatin5",
    "iso8859-10": "iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
    "iso8859-13": "iso-8859-13 csiso885913",
    "iso8859-14": "iso-8859-14 iso_8859-14 iso_8859-14:1998 iso-ir-199 latin8 l8 iso-celtic csiso885914",
    "iso8859-15": "iso-8859-15 iso_8859-15 latin-9 csiso885915",
    "iso8859-16": "iso-8859-16 iso_8859-16 iso_8859-16:2001 iso-ir-226 latin10 l10 csiso885916",
    "cp037": "ibm037 cp037 ebcdic-cp-us ebcdic-cp-ca ebcdic-cp-wt ebcdic-cp-nl csibm037",
    "cp437": "ibm437 cp437 437 cspc8codepage437",
    "cp850": "ibm850 cp850 850 cspc850multilingual",
    "cp852": "ibm852 cp852 852 cspcp852",
    "cp855": "ibm855 cp855 855 csibm855",
    "cp858": "ibm00858 ccsid00858 cp00858 pc-multilingual-850+euro csibm00858",
    "cp860": "ibm860 cp860 860 csibm860",
    "cp862": "ibm862 cp862 862 cspc862latinhebrew",
    "cp863": "ibm863 cp863 863 csibm863",
    "cp865": "ibm865 cp865 865 csibm865",
    "cp866": "ibm866 cp866 866 csibm866",
    "cp1047": "ibm1047 ibm-1047 csibm1047",
    "cp1140": "ibm01140 ccsid01140 cp01140 ebcdic-us-37+euro csibm01140",
    "koi8-r": "koi8-r cskoi8r",
    "koi8-u": "koi8-u cskoi8u",
    "mac-roman": "macintosh mac csmacintosh",
    **{f"cp{page}": f"windows-{page} cswindows{page}" for page in (874, *range(1250, 1259))},
}
_MULTIBYTE = {
    "utf-8": "utf-8 csutf8",
    "utf-16": "utf-16 csutf16",
    "utf-16-be": "utf-16be csutf16be",
    "utf-16-le": "utf-16le csutf16le",
    "cp932": "shift_jis ms_kanji csshiftjis",
    "euc-jp": "euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese",
    "iso2022-jp": "iso-2022-jp csiso2022jp",
    "cp949": "euc-kr cseuckr",
    "gbk": "gbk cp936 ms936 windows-936 csgbk",
    "gb18030": "gb18030 csgb18030",
    "hz": "hz-gb-2312",
    "big5hkscs": "big5 csbig5",
}
_CODECS = {name: codec for codec, names in (_SINGLE_BYTE | _MULTIBYTE).items() for name in names.split()}

# What the tables of `codecs` hold for a byte that means nothing.
_UNDEFINED = "\ufffe"
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
_NO_CONTROLS = dict.fromkeys(range(0x80, 0xA0), _UNDEFINED)
# Where Terraform's table is not Python's: the codec to start from, and the bytes that differ.
_AMENDED = {
    **{f"iso8859-{part}": (f"iso8859-{part}", _NO_CONTROLS) for part in (*range(2, 9), 10, *range(13, 17))},
    "cp1047": ("cp037", {0x5F: "^", 0xAD: "[", 0xB0: "¬", 0xBA: "Ý", 0xBB: "¨", 0xBD: "]"}),
    "cp1255": ("cp1255", {0xCA: "\u05ba"}),
    "koi8-u": ("koi8-u", {0xAE: "ў", 0xBE: "Ў"}),
}


def find_codec(name: str) -> str | None:
    return _CODECS.get(name.strip(WHITESPACE).lower())


def encode_text(text: str, codec: str) -> bytes:
    """Encode the text. Raises UnicodeError."""
    if codec in _AMENDED:
        return codecs.charmap_encode(text, "strict", codecs.charmap_build(_table(codec)))[0]
    if codec == "utf-16":
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    encoded = _without_private_use(text, codec).encode(codec)
    # Terraform does not shift back to ASCII at the end.
    return encoded.removesuffix(b"~}") if codec == "hz" and not text[-1:].isascii() else encoded


def decode_text(data: bytes, codec: str) -> str:
    """Decode the bytes. Raises UnicodeError."""
    if codec in _AMENDED:
        return codecs.charmap_decode(data, "strict", _table(codec))[0]
    if codec == "utf-16" and not data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)):
        return data.decode("utf-16-be")
    return _without_private_use(data.decode(codec), codec)


def _without_private_use(text: str, codec: str) -> str:
    """Refuse characters of the private use area.

    Python's Shift_JIS gives its unassigned bytes to the private use area, and Terraform's refuses them.
    """
    if codec == "cp932" and _PRIVATE_USE.search(text):
        raise UnicodeError
    return text


@functools.cache
def _table(codec: str) -> str:
    base, amendments = _AMENDED[codec]
    characters = bytes(range(256)).decode(base, "replace").replace("\ufffd", _UNDEFINED)
    return "".join(amendments.get(byte, character) for byte, character in enumerate(characters))
