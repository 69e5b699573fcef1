import pytest

from tests.support.expressions import data_of, error_of, errors_of, value_of
from varstack.engine.values.marks import Mark

FILES = {
    "list.tftpl": b"%{ for name in names ~}\n- ${upper(name)}\n%{ endfor ~}\n",
    "value.tftpl": b"${value}",
    "include.tftpl": b'> ${file("note.txt")}',
    "itself.tftpl": b'${templatefile("itself.tftpl", {})}',
    "broken.tftpl": b"fine\n${1 +}",
    "number.tftpl": b"${tonumber(value)}",
    "note.txt": b"note",
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('templatefile("list.tftpl", { names = ["a", "b"] })', "- A\n- B\n"),
        ('templatefile("value.tftpl", { value = [1] })', [1]),
        ('templatefile("include.tftpl", {})', "> note"),
        ("templatestring(texts.value, { value = 1 })", "1"),
        ("templatestring(texts.include, {})", "refused"),
    ],
)
def test_a_template_is_rendered_with_its_variables(expression, expected):
    texts = {"value": "${value}", "include": '${try(file("note.txt"), "refused")}'}
    assert data_of(expression, files=FILES, texts=texts) == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ('templatefile("value.tftpl", {})', 'lacks "value", which value.tftpl:1 uses'),
        ('templatefile("value.tftpl", [])', "must be a map"),
        ('templatefile("value.tftpl", { value = 1, "1a" = 1 })', '"1a" cannot be the name'),
        ('templatefile("value.tftpl", { value = null })', "result is null"),
        ('templatefile("itself.tftpl", {})', "cannot render another"),
        ('templatefile("broken.tftpl", {})', "broken.tftpl:2"),
        ('templatestring("text", {})', "defined elsewhere"),
        ("templatestring((text), { value = 1 })", "defined elsewhere"),
        ("templatestring(text, { value = [] })", "not a string"),
        ("templatestring(text, null)", "must not be null"),
        ("templatestring(count, {})", "must be a string"),
    ],
)
def test_a_faulty_call_names_its_cause(expression, cause):
    error = error_of(expression, files=FILES, text="${value}", count=1, value="not in scope")
    assert error.code == "evaluation_failed"
    assert cause in error.summary


@pytest.mark.parametrize(
    "expression",
    [
        'templatefile("value.tftpl", { value = unknown })',
        "templatestring(unknown, {})",
        "templatestring(text, unknown)",
    ],
)
def test_an_unknown_input_gives_an_unknown(expression):
    assert not value_of(expression, files=FILES, text="").is_known


@pytest.mark.parametrize("call", ['templatefile("value.tftpl", inputs)', "templatestring(text, inputs)"])
def test_even_an_unused_sensitive_variable_marks_the_result(call):
    inputs = value_of('{ value = 1, other = sensitive("x") }')
    assert Mark.SENSITIVE in value_of(call, files=FILES, text="${value}", inputs=inputs).marks


@pytest.mark.parametrize(
    "call",
    [
        'templatefile("number.tftpl", inputs)',
        "templatestring(text, inputs)",
        "templatefile(inputs.value, {})",
        "templatestring(secret_text, {})",
    ],
)
def test_a_failure_over_a_secret_is_concealed_and_quotes_nothing(call):
    names = {
        "text": "${tonumber(value)}",
        "inputs": value_of('{ value = sensitive("hunter2") }'),
        "secret_text": value_of('sensitive("$${hunter2}")'),
    }
    assert "hunter2" not in repr(errors_of(call, files=FILES, **names))
    assert value_of(f"can({call})", files=FILES, **names).concealed
