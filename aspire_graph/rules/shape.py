"""Turn a document's data into a model, and pydantic's complaints into a place, a cause and a cure."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .document import Document
from .problems import Keys, Located, SuiteError, suggest

FORMAT = 1

_M = TypeVar("_M", bound=BaseModel)
_WANTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "list_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
}


def check_version(document: Document, keys: Keys, version: Any) -> None:
    if type(version) is int and version == FORMAT:
        return
    place = document.place((*keys, "version"))
    if type(version) is int and version > FORMAT:
        cause = f"this file has version {version}, and this Aspire Graph reads version {FORMAT}"
        raise SuiteError(Located(place, f"{cause}. Upgrade aspire-graph."))
    cure = f"Write `version: {FORMAT}`, without quotes."
    raise SuiteError(Located(place, f"{_shown(version)} is not a version. {cure}"))


def build(model: type[_M], data: Any, document: Document, keys: Keys = ()) -> _M:
    """Validate `data`, which stands at `keys` in the document."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = error.errors()
    if [error for error in errors if _retype(error, data, document, keys)]:
        return build(model, data, document, keys)
    found: dict[Keys, list[ErrorDetails]] = {}
    for detail in errors:
        found.setdefault(_keys(detail, data), []).append(detail)
    parents = {at[:n] for at in found for n in range(len(at))}
    problems = {}
    for at, details in found.items():
        # The other arms of a union complain about the whole of a value that one arm got inside.
        if at not in parents and not _misspelt(model, at, details[0], found):
            problems[at] = _message(model, at, details)
    places = {at: document.place(keys + at) for at in problems}
    raise SuiteError(Located(places[at], problems[at]) for at in sorted(problems, key=places.__getitem__))


def _keys(error: ErrorDetails, data: Any) -> Keys:
    """An error's location, without the names that pydantic gives to the arms of a union."""
    keys: list[str | int] = []
    for key in error["loc"]:
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            keys.append(key)
            data = data[key]
    return (*keys, error["loc"][-1]) if error["type"] == "missing" else tuple(keys)


def _retype(error: ErrorDetails, data: Any, document: Document, keys: Keys) -> bool:
    """Where text is wanted, `1.10` and `true` are the text that was typed."""
    at = _keys(error, data)
    if error["type"] != "string_type" or not at or not isinstance(error["input"], int | float):
        return False
    if isinstance(error["input"], bool) and "env" not in at and at[-1] != "text":
        return False
    for key in at[:-1]:
        data = data[key]
    if isinstance(data[at[-1]], str):
        return False
    data[at[-1]] = document.typed.get(keys + at, json.dumps(error["input"]))
    return True


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _known_keys(model: type[BaseModel], keys: Keys) -> list[str]:
    named = False
    for key in keys:
        if named or isinstance(key, int) or key not in model.model_fields:
            named = False
            continue
        annotation = model.model_fields[key].annotation
        named = get_origin(annotation) is dict
        model = next(_models(annotation), model)
    return list(model.model_fields)


def _misspelt(model: type[BaseModel], at: Keys, error: ErrorDetails, found: dict[Keys, Any]) -> bool:
    """Whether a missing key is already reported, as what a misspelt one should be."""
    if error["type"] != "missing":
        return False
    known = _known_keys(model, at[:-1])
    others = (str(other[-1]) for other in found if other[:-1] == at[:-1] and other[-1] not in known)
    return any(f'"{at[-1]}"' in suggest(other, known) for other in others)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = "empty" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."


def _name(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")


def _wanted(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"] == "literal_error":
        return str(context["expected"]).replace("'", "").replace("True", "true")
    if error["type"] == "string_pattern_mismatch":
        if ":" in context["pattern"]:
            return "`module:function`"
        return "an id of letters, digits, dots, dashes and underscores"
    if error["type"] in ("string_too_short", "too_short"):
        return "something in it, or remove what holds it"
    return _WANTED.get(error["type"]) or "a value that is " + error["msg"].partition(" should ")[
        2
    ].removeprefix("be ").replace("have ", "")


def _message(model: type[BaseModel], at: Keys, errors: list[ErrorDetails]) -> str:
    first = errors[0]
    whole = f"the {model.__name__.lower()}"
    if first["type"] == "extra_forbidden":
        cure = suggest(str(at[-1]), _known_keys(model, at[:-1]))
        if first["input"] is None and cure.startswith("Use") and len(at) > 1:
            cure = f"If it is part of the text before it, put that text in quotes. Else u{cure[1:]}"
        return f'{_name(at[:-1]) or whole} has an unknown key "{at[-1]}". {cure}'
    if first["type"] == "missing":
        cure = f"Add `version: {FORMAT}`." if at == ("version",) else "Add it."
        return f"{_name(at[:-1]) or whole} has no `{at[-1]}`. {cure}"
    for error in errors:
        if error["type"] == "value_error":
            return f"{_name(at) or whole}: {error['ctx']['error']}."
    if first["type"] == "string_unicode":
        return f"{_name(at)} holds half of a surrogate pair. Write the character itself."
    wanted = " or ".join(dict.fromkeys(_wanted(error) for error in errors))
    cause = "is empty" if first["input"] in ("", [], None) else f"cannot be {_shown(first['input'])}"
    return f"{_name(at) or whole} {cause}. Write {wanted}."
