"""A tool's arguments, from its annotations: the schema that clients see, and the check on what they send.

Schemas keep to what every client accepts: no `$ref`, no `anyOf`, and `items` on every array. A union shows its
first member and accepts them all. The check takes what clients really send for a value whose meaning is plain:
a list or object as JSON text, a number as text, one item for a list, null for an optional argument.

Annotations may be str, int, float, bool, Any, Literal, list, dict, TypedDict and unions of these.
`Annotated[T, "text"]` adds a description, and `Annotated[int, AtLeast(0)]` a minimum.
"""

import json
import math
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pandas_mcp_core.errors import Error

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_IN_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_SHOWN_CHARS = 60


@dataclass(frozen=True)
class AtLeast:
    minimum: int


def _unpack(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The types that an annotation allows, and the notes attached to them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        members, notes = _unpack(arguments[0])
        return members, [*notes, *arguments[1:]]
    if origin in (Union, UnionType):
        parts = [_unpack(argument) for argument in arguments]
        return [member for members, _ in parts for member in members], [note for _, notes in parts for note in notes]
    return [annotation], []


def _python_type(member: Any) -> Any:
    if get_origin(member) is Literal:
        return type(get_args(member)[0])
    return dict if is_typeddict(member) else get_origin(member) or member


def _required_keys(typed_dict: Any) -> list[str]:
    return [key for key in typed_dict.__annotations__ if key in typed_dict.__required_keys__]


def _fields(typed_dict: Any) -> dict[str, Any]:
    """A TypedDict's annotations, with their descriptions but without Required and NotRequired."""
    hints = get_type_hints(typed_dict, include_extras=True)
    wrapped = {key for key, hint in hints.items() if getattr(get_origin(hint), "_name", "").endswith("Required")}
    return {key: get_args(hint)[0] if key in wrapped else hint for key, hint in hints.items()}


def object_schema(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {name: schema_of(hint) for name, hint in fields.items()}}
    return schema | {"required": required} if required else schema


def schema_of(annotation: Any) -> dict[str, Any]:
    (member, *_), notes = _unpack(annotation)
    schema: dict[str, Any] = {} if member is Any else {"type": _JSON_TYPES[_python_type(member)]}
    if is_typeddict(member):
        schema = object_schema(_fields(member), _required_keys(member))
    elif get_origin(member) is Literal:
        schema["enum"] = list(get_args(member))
    elif get_origin(member) is list:
        schema["items"] = schema_of(get_args(member)[0])
    for note in notes:
        schema |= {"minimum": note.minimum} if isinstance(note, AtLeast) else {"description": note}
    return schema


def checked(value: Any, annotation: Any, name: str) -> Any:
    """`value` as the type that `annotation` asks for. Keys that a TypedDict does not list are left for the tool."""
    members, notes = _unpack(annotation)
    if Any in members or (value is None and NoneType in members):
        return value
    member = next((member for member in members if _python_type(member) is type(value)), members[0])
    wanted = _python_type(member)
    converted = value if type(value) is wanted else _converted(value, wanted)
    if converted is None:
        raise _mistake(name, _IN_WORDS[wanted], value)
    for note in notes:
        if isinstance(note, AtLeast) and converted < note.minimum:
            raise _mistake(name, f"at least {note.minimum}", value)
    if get_origin(member) is Literal:
        choices = {str(choice).casefold(): choice for choice in get_args(member)}
        if (choice := choices.get(str(converted).strip().casefold())) is None:
            raise _mistake(name, f"one of {', '.join(map(json.dumps, get_args(member)))}", value)
        return choice
    if get_origin(member) is list:
        (item_type,) = get_args(member)
        return [checked(item, item_type, f"{name}[{index}]") for index, item in enumerate(converted)]
    if is_typeddict(member):
        if missing := [key for key in _required_keys(member) if key not in converted]:
            raise Error("invalid_argument", f"{name} needs the key {json.dumps(missing[0])}.")
        fields = _fields(member)
        return {
            key: None if item is None and key in member.__optional_keys__ else checked(item, hint, f"{name}.{key}")
            for key, item in converted.items()
            for hint in [fields.get(key, Any)]
        }
    return converted


def _converted(value: Any, wanted: type) -> Any:
    """None when `value` cannot be taken as a `wanted`."""
    if wanted is str:
        return str(value) if type(value) in (int, float) else None
    parsed = value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if wanted is bool else value)
    if type(parsed) is wanted:
        return parsed
    if wanted is list and type(value) in (str, int, float):
        return [value]
    if wanted is float and type(parsed) is int:
        return parsed
    if wanted is int and type(parsed) is float and math.isfinite(parsed) and parsed.is_integer():
        return int(parsed)
    return None


def _mistake(name: str, expected: str, value: Any) -> Error:
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    shown = shown if len(shown) <= _SHOWN_CHARS else shown[:_SHOWN_CHARS] + "…"
    return Error("invalid_argument", f"{name} must be {expected}, not {shown}.")
