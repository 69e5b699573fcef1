"""The blocks and attributes of one Terragrunt file that bear on a unit's values."""

from collections.abc import Iterator
from dataclasses import replace

from varstack.engine.diagnostics import Range
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import children
from varstack.engine.terragrunt.config import (
    PLACEHOLDER,
    Argument,
    Config,
    Dependency,
    ExtraArguments,
    Generated,
    Inputs,
    OutputUse,
    Source,
    is_mapping,
)
from varstack.engine.terragrunt.evaluating import FileEvaluator
from varstack.engine.terragrunt.files import joined
from varstack.engine.values.value import UNKNOWN

_PREFIX = "TF_VAR_"


def own_config(file: FileEvaluator) -> Config:
    """What the file itself says, without what it includes."""
    inputs, settings = file.body.attributes.get("inputs"), [block.body for block in file.blocks("terraform")]
    after = (
        path
        for block in file.blocks("dependencies")
        for path in file.texts(file.setting(block.body, "paths"))
    )
    return Config(
        (file.files.name(file.place.file),),
        file.entries(inputs.expression) if inputs else None,
        next(filter(None, (_source(file, body) for body in settings)), None),
        {name_of(block): _dependency(file, block.body) for block in file.blocks("dependency")},
        tuple(joined(file.place.folder, path) for path in after if path),
        tuple(_output_uses(inputs.expression)) if inputs else (),
        dict(_generated(file)),
        {
            name_of(block): _extra_arguments(file, block)
            for body in settings
            for block in file.blocks("extra_arguments", body)
        },
    )


def name_of(block: tree.Block) -> str:
    return block.labels[0] if block.labels else ""


def _source(file: FileEvaluator, body: tree.Body) -> Source | None:
    if (value := file.setting(body, "source")) is None:
        return None
    expression, text = body.attributes["source"].expression, file.text(value)
    return Source(text, () if text else tuple(file.choices(expression)), expression.range)


def _dependency(file: FileEvaluator, body: tree.Body) -> Dependency:
    path, is_enabled = file.text(file.setting(body, "config_path")), file.flag(body, "enabled", True)
    folder = joined(file.place.folder, path) if path and is_enabled is not False else None
    strategy = file.setting(body, "mock_outputs_merge_strategy_with_state")
    keeps_mocks = (
        is_enabled is not True
        or file.flag(body, "skip_outputs") is not False
        or file.flag(body, "mock_outputs_merge_with_state") is not False
        or (strategy is not None and file.text(strategy) != "no_merge")
    )
    mocks = body.attributes.get("mock_outputs")
    mocked = file.entries(mocks.expression) if mocks and keeps_mocks else Inputs()
    return Dependency(folder, None if mocked.is_open else frozenset(mocked.entries))


def _output_uses(expression: tree.Expression) -> Iterator[OutputUse]:
    pending = [expression]
    while pending:
        match node := pending.pop():
            case tree.Traversal(
                source=tree.Variable(name="dependency"),
                steps=(
                    tree.GetAttribute(name=name),
                    tree.GetAttribute(name="outputs"),
                    tree.GetAttribute() as step,
                    *_,
                ),
            ):
                yield OutputUse(name, step.name, node.range)
            case tree.Conditional(branches=((condition, _), *_)):
                pending.append(condition)
            case tree.ForExpression(collection=collection):
                pending.append(collection)
            case tree.Call(name="try" | "can") | tree.Operation(rest=(("&&" | "||", _), *_)):
                pass
            case _:
                pending += children(node)


def _generated(file: FileEvaluator) -> Iterator[tuple[str, Generated]]:
    for block in file.blocks("generate"):
        body = block.body
        contents, is_disabled = body.attributes.get("contents"), file.flag(body, "disable")
        text = file.partial_text(contents.expression) if contents and is_disabled is False else PLACEHOLDER
        path, overwrites = (
            file.text(file.setting(body, "path")),
            file.text(file.setting(body, "if_exists")) != "skip",
        )
        yield name_of(block), Generated("" if is_disabled else path, text, overwrites, block.header_range)
    if attribute := file.body.attributes.get("generate"):
        table = file.entries(attribute.expression)
        if table.is_open:
            yield str(attribute.range), Generated(None, PLACEHOLDER, True, attribute.range)
        for name, entry in table.entries.items():
            given = entry.value.entries if is_mapping(entry.value) else {}
            path, text_or_none, rule, disable = (
                file.text(given.get(key)) for key in ("path", "contents", "if_exists", "disable")
            )
            text = (
                PLACEHOLDER if text_or_none is None or ("disable" in given and not disable) else text_or_none
            )
            yield name, Generated("" if disable == "true" else path, text, rule != "skip", entry.range)


def _extra_arguments(file: FileEvaluator, block: tree.Block) -> ExtraArguments:
    body, where = block.body, block.header_range
    commands = file.texts(file.setting(body, "commands"))
    if {"plan", "apply", None}.isdisjoint(commands):
        return ExtraArguments()
    given = (
        file.entries(body.attributes["env_vars"].expression) if "env_vars" in body.attributes else Inputs()
    )
    variables = {
        name.removeprefix(_PREFIX): entry for name, entry in given.entries.items() if name.startswith(_PREFIX)
    }
    arguments = list(_arguments(file, body))
    for name, is_optional in (("required_var_files", False), ("optional_var_files", True)):
        place = body.attributes[name].range if name in body.attributes else where
        arguments += (
            Argument(path, True, place, is_optional) for path in file.texts(file.setting(body, name))
        )
    if {"plan", "apply"}.isdisjoint(commands):
        unknowns = {name: replace(entry, value=UNKNOWN) for name, entry in variables.items()}
        return ExtraArguments(
            Inputs(unknowns, given.is_open), tuple(replace(word, text=None) for word in arguments)
        )
    workspace = given.entries.get("TF_WORKSPACE")
    return ExtraArguments(
        Inputs(variables, given.is_open), tuple(arguments), file.text(workspace.value) if workspace else None
    )


def _arguments(file: FileEvaluator, body: tree.Body) -> Iterator[Argument]:
    """The `-var` and `-var-file` among `arguments`. The text of a `-var` may hold the PLACEHOLDER."""
    if (attribute := body.attributes.get("arguments")) is None:
        return
    where: Range = attribute.range
    if isinstance(attribute.expression, tree.TupleExpression):
        words = [file.partial_text(item) for item in attribute.expression.items]
    else:
        words = [
            PLACEHOLDER if word is None else word for word in file.texts(file.setting(body, "arguments"))
        ]
    remaining = iter(words)
    for word in remaining:
        flag, is_joined, text = word.partition("=")
        if flag.lstrip("-") in ("var", "var-file") and flag.startswith("-"):
            text = text if is_joined else next(remaining, "")
            is_file = flag.endswith("file")
            is_known = PLACEHOLDER not in (text if is_file else text.partition("=")[0])
            yield Argument(text if is_known else None, is_file, where)
        elif PLACEHOLDER in flag:
            yield Argument(None, False, where)
