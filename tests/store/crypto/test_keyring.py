from dataclasses import replace

import pytest
from cryptography.exceptions import InvalidTag

from varstack.settings import SetupError
from varstack.store.crypto.keyring import Keyring, MissingKeyError, new_key, parse_keys

OLD, NEW = new_key(), new_key()


def sealed_by(key, plain=b"value"):
    keyring = Keyring(lambda: key)
    return keyring.seal(keyring.newest_id, plain, "here")


@pytest.mark.parametrize("plain", [b"", b"\0\0", b"\x80", b"ends\x80\0", bytes(63), bytes(64), b"x" * 1000])
def test_what_is_sealed_comes_back_exactly(plain):
    assert Keyring(lambda: OLD).unseal(sealed_by(OLD, plain), "here") == plain


def test_ciphertext_tells_neither_equal_values_nor_short_lengths_apart():
    assert sealed_by(OLD).ciphertext != sealed_by(OLD).ciphertext
    assert len(sealed_by(OLD, b"x").ciphertext) == len(sealed_by(OLD, b"x" * 60).ciphertext)


def test_ciphertext_cannot_be_moved_to_another_place():
    with pytest.raises(InvalidTag):
        Keyring(lambda: OLD).unseal(sealed_by(OLD), "elsewhere")


def test_a_rewrapped_key_needs_only_the_new_one():
    sealed, both = sealed_by(OLD), Keyring(lambda: f"{NEW},{OLD}")
    wrapped = both.rewrap(sealed.key_id, sealed.wrapped_key, both.newest_id)
    moved = replace(sealed, key_id=both.newest_id, wrapped_key=wrapped)
    assert Keyring(lambda: NEW).unseal(moved, "here") == b"value"


def test_the_keys_are_read_again_for_an_unknown_id_and_none_is_forgotten():
    keyring = Keyring(iter([OLD, NEW]).__next__)
    assert keyring.unseal(sealed_by(NEW), "here") == keyring.unseal(sealed_by(OLD), "here") == b"value"


def test_a_key_file_that_was_spoiled_since_the_start_is_a_missing_key():
    with pytest.raises(MissingKeyError):
        Keyring(iter([OLD, "half a k"]).__next__).unseal(sealed_by(NEW), "here")


def test_keys_may_be_on_lines_and_in_either_alphabet():
    url_safe = NEW.replace("+", "-").replace("/", "_")
    assert list(parse_keys(f"{url_safe}\r\n{OLD}\n")) == list(parse_keys(f"{NEW}, {OLD}"))


@pytest.mark.parametrize("bad", ["hunter2", "aHVudGVyMg==", "é" * 44])
def test_a_bad_key_is_named_by_its_number_and_not_quoted(bad):
    with pytest.raises(SetupError, match="key number 2") as refusal:
        parse_keys(f"{NEW},{bad}")
    assert bad not in str(refusal.value)
