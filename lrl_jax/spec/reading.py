"""Specs from TOML files and mappings, in which a list makes an axis."""

import tomllib
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lrl_jax.components.settings import Settings, annotations, validate
from lrl_jax.core.errors import InputError, suggest
from lrl_jax.mazes import MazeFiles
from lrl_jax.mazes.files.arrays import lists_as_arrays
from lrl_jax.spec.choices import CHOICES, Choices, OwnComponent, choices_with
from lrl_jax.spec.grid import SELECTORS
from lrl_jax.spec.spec import MAX_GRID, Options, Spec
from lrl_jax.spec.unread import STRICT_SECTIONS, other_name_for, refuse_unread
from lrl_jax.transfer import METHODS

SpecLike = Spec | Mapping[str, Any] | str | Path

_HOW_TO_ADD = "Your own comes in through `lrl sweep --components FILE.py` (or --methods), or in Python as its class."
_SYMBOLS = {"lr": "learning_rate", "gamma": "discount", "γ": "discount"}


def read_spec(
    spec: SpecLike, components: OwnComponent | Iterable[OwnComponent] = (), *, methods: Iterable[OwnComponent] = ()
) -> Spec:
    """A checked `Spec`.

    Args:
        spec: A TOML file, whose paths are relative to its folder, or a mapping of the same shape.
        components: Your own families, learners and methods, which the spec may then name: classes, or Python
            files, which are run.
        methods: Another name for `components`.
    """
    if components and methods:
        raise InputError("methods is another name for components: give only one of them.")
    choices = choices_with(components or methods)
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, Mapping):
        return _from_mapping(spec, Path.cwd(), choices)
    try:
        mapping = tomllib.loads(Path(spec).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the spec {spec}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        kind = "UTF-8" if isinstance(error, UnicodeDecodeError) else "TOML"
        raise InputError(f"{spec} is not valid {kind}: {error}.") from None
    return _from_mapping(mapping, Path(spec).resolve().parent, choices)


def _from_mapping(mapping: Mapping[str, Any], folder: Path, choices: Choices) -> Spec:
    known = ["seeds", *annotations(Options), *CHOICES]
    for key in mapping:
        if key not in known:
            raise _unknown(key, "at the top level", known)
    for key in ("seeds", "tasks", "learner", "transfer"):
        if key not in mapping:
            raise InputError(f"The spec needs {key}" + (f", with a {SELECTORS[key]}." if key in SELECTORS else "."))
    parts, axes = dict(mapping, seeds=_seeds(mapping["seeds"])), dict[str, list]()
    for section in filter(mapping.__contains__, CHOICES):
        if isinstance(mapping[section], Mapping):
            parts[section], section_axes = _section(section, dict(mapping[section]), folder, choices[section])
            axes |= section_axes
        elif isinstance(mapping[section], str | int | float):
            raise InputError(f"{section} should be a table, such as [{section}] with its keys below.")
    spec = Spec(**parts, axes=axes)
    if "lifetime" in mapping and isinstance(mapping["tasks"], Mapping):
        for key in {family.source_keys[0] for family in spec.variants["tasks"].values()} & mapping["tasks"].keys():
            raise InputError(f"{key} has no place in a lifetime, which starts from nothing and learns as it goes.")
    tables = {section: mapping[section] for section in STRICT_SECTIONS if isinstance(mapping.get(section), Mapping)}
    refuse_unread(spec, [(section, key) for section in tables for key in tables[section] if key != SELECTORS[section]])
    return spec


def _section(
    section: str, table: dict[str, Any], folder: Path, choices: Mapping[str, Any]
) -> tuple[Any, dict[str, list]]:
    """The section's variant, or its list of variants, and its axes."""
    selector = SELECTORS[section]
    selected = "lifetime" if section == "lifetime" else table.pop(selector, None)
    listed = isinstance(selected, list | tuple)
    variants = [_variant(section, choice, choices) for choice in (selected if listed else [selected])]
    if not variants:
        raise InputError(f"{selector} is an empty list: an axis needs at least one value.")
    classes: list[Any] = [variant if isinstance(variant, type) else type(variant) for variant in variants]
    # Any method's key is let through, so that `refuse_unread` can say whose it is.
    owners = {
        key: cls for cls in [*(METHODS.values() if section == "transfer" else ()), *classes] for key in annotations(cls)
    }

    values, axes = {}, {}
    for key, given in table.items():
        if key not in owners:
            raise _unknown(key, f"in [{section}]", [selector, *owners], other_name_for(key, classes))
        if key in owners[key].path_keys:
            given = _rooted(lists_as_arrays(given) if issubclass(owners[key], MazeFiles) else given, folder)
        if (axis := _axis(owners[key], key, given)) is not None:
            axes[key], given = axis, axis[0]
        elif not any(key in annotations(cls) for cls in classes):
            validate(owners[key], key, given)
        values[key] = given

    def make(variant: Any, cls: type) -> Settings:
        own = {key: value for key, value in values.items() if key in annotations(cls)}
        return variant(**own) if isinstance(variant, type) else variant.replace(**own)

    made = list(map(make, variants, classes))
    return made if listed else made[0], axes


def _variant(section: str, choice: Any, choices: Mapping[str, Any]) -> Any:
    selector = SELECTORS[section]
    if choice is None:
        raise InputError(f"[{section}] needs a {selector}. {suggest('', choices)}")
    if isinstance(choice, Settings) or (isinstance(choice, type) and issubclass(choice, Settings)):
        return choice
    if not isinstance(choice, str) or choice not in choices:
        raise InputError(f"Unknown {selector} {choice!r}. {suggest(choice, choices)} {_HOW_TO_ADD}")
    return choices[choice]


def _axis(owner: type, key: str, given: Any) -> list | None:
    """The values of the axis that `given` stands for, or None if it is a single value."""
    if isinstance(given, Mapping):
        return _spaced(key, given)
    hint = annotations(owner)[key]
    if any(typing.get_origin(part) is tuple for part in (hint, *typing.get_args(hint))):
        return given if isinstance(given, list) and given and all(isinstance(part, list) for part in given) else None
    if not isinstance(given, list | tuple | range | np.ndarray):
        return None
    if not 1 <= len(given) <= MAX_GRID:
        raise InputError(
            f"{key} is {'too long a' if len(given) else 'an empty'} list: an axis holds 1 to {MAX_GRID:,} values."
        )
    return list(given)


def _spaced(key: str, table: Mapping[str, Any]) -> list:
    match dict(table):
        case {"count": int(count), **rest} if 2 <= count <= MAX_GRID and len(rest) == 1:
            match rest:
                case {"linear": [int() | float() as first, int() | float() as last]}:
                    return _tidy(np.linspace(first, last, count))
                case {"log": [int() | float() as first, int() | float() as last]} if first > 0 and last > 0:
                    return _tidy(np.geomspace(first, last, count))
    raise InputError(
        f"{key} = {table}: a range is {{ linear = [first, last], count = n }} or {{ log = [first, last], count = n }}, "
        f"with n from 2 to {MAX_GRID:,} and, for log, positive ends."
    )


def _tidy(values: np.ndarray) -> list:
    """0.1 as a user would type it in `.sel`, and whole numbers as integers."""
    rounded = [float(f"{value:.12g}") for value in values]
    return [int(value) if value.is_integer() else value for value in rounded]


def _seeds(given: Any) -> Any:
    match given:
        case {"start": int(start), "stop": int(stop), **rest} if not rest:
            return range(start, stop)
        case Mapping():
            raise InputError(f"seeds = {given}: a range is {{ start = first, stop = one past the last }}.")
    return given


def _rooted(value: Any, folder: Path) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_rooted(part, folder) for part in value)
    return str(folder / Path(value).expanduser()) if isinstance(value, str | Path) else value


def _unknown(key: str, where: str, known: list[str], advice: str = "") -> InputError:
    homes = {
        f"[{section}]" + ("" if len(names) == len(choices) else f" with {SELECTORS[section]} {' or '.join(names)}")
        for section, choices in CHOICES.items()
        if (names := [name for name, cls in choices.items() if key in (SELECTORS[section], *annotations(cls))])
    }
    if key in ("seeds", *annotations(Options)):
        homes = {"the top level, above the first table"}
    if key in ("alpha", "α"):
        return InputError(f"Unknown key '{key}' {where}. The papers' α are learning_rate and chain_ratio.")
    if not advice and _SYMBOLS.get(key) in known:
        advice = f"Did you mean '{_SYMBOLS[key]}'?"
    advice = advice or (f"It belongs in {homes.pop()}." if homes else suggest(key, known))
    return InputError(f"Unknown key '{key}' {where}. {advice}")
