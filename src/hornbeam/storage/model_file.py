"""The model file. docs/model-file.md specifies it; every later version has to read what this one writes."""

import json
import os
import struct
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import NoneType
from typing import Any, BinaryIO

from hornbeam.data.schema import Schema
from hornbeam.errors import InputError, ModelFileError
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes
from hornbeam.model.stack import Stack
from hornbeam.model.tree import Tree
from hornbeam.model.validation import (
    NodeChecker,
    check_answers,
    check_real_rows,
    check_tree_count,
    map_checked_stacks,
    require,
)
from hornbeam.runtime.atomic import atomic_write
from hornbeam.runtime.threads import count_threads, map_on_threads
from hornbeam.storage import version_1
from hornbeam.storage.packing import ArrayReader, ArrayWriter, field
from hornbeam.storage.stored_counts import read_real_rows, write_real_rows
from hornbeam.storage.stored_history import read_edits, read_recipe, write_history
from hornbeam.storage.stored_outcome import read_findings, read_outcome, write_outcome
from hornbeam.storage.stored_pruning import with_pruning, write_pruning
from hornbeam.storage.stored_trees import read_stack, write_stack

VERSION = 2
# As in PNG, the odd bytes reveal a transfer that took the file for text.
MAGIC = b"\x89hornbeam\r\n\x1a"
_PREAMBLE = struct.Struct("<12sIQQ")  # the magic, the version, and the sizes of the header and the arrays
_CHECKSUM = struct.Struct("<I")
_MAX_NESTING = 32


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Saves a model atomically. One that could not be read back is refused."""
    arrays = ArrayWriter()
    try:
        header = json.dumps(_header(model, arrays), separators=(",", ":")).encode("ascii")
    except InputError as error:
        raise InputError(f"This model cannot be saved: {error}.") from error
    preamble = _PREAMBLE.pack(MAGIC, VERSION, len(header), sum(map(len, arrays.chunks)))
    chunks: list[bytes | memoryview] = [preamble, header, *arrays.chunks]
    checksum = 0
    with atomic_write(path) as stream:
        for chunk in chunks:
            stream.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
        stream.write(_CHECKSUM.pack(checksum))


def read_model(path: str | os.PathLike[str]) -> Model:
    """A model that is safe to use, or a ModelFileError."""
    name = repr(os.fspath(path))
    try:
        with Path(path).open("rb", buffering=0) as stream:
            version, header, data = _read_parts(stream, name)
    except OSError as error:
        raise ModelFileError(f"Cannot read {name}: {error.strerror}.") from error
    try:
        return _model(version, _parsed(header), data)
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load {name}. {error}") from error
    except InputError as error:
        raise ModelFileError(f"Cannot load {name}. The model file is damaged: {error}.") from error


def _header(model: Model, arrays: ArrayWriter) -> dict[str, Any]:
    """The header, once the arrays that it describes have been handed to `arrays`."""
    _check_plain(model.settings, "settings")
    findings = model.findings.to_plain()
    _check_plain(findings, "findings")
    read_findings(findings)
    require(isinstance(model.target, str | None), "the target's name is not text")
    schema = model.schema.to_plain()
    try:
        Schema.from_plain(schema)
    except ModelFileError as error:
        raise InputError("its columns could not be read back") from error

    def packed(position: int, stack: Stack) -> tuple[dict[str, Any], ArrayWriter]:
        own = ArrayWriter()
        return write_stack(own, f"{position}/", stack, classifies=isinstance(model.outcome, Classes)), own

    stacks = []
    for entry, own in map_checked_stacks(model, packed):
        stacks.append(entry)
        arrays.extend(own)
    write_real_rows(arrays, model.trees)
    return {
        "algorithm": model.algorithm,
        "settings": dict(model.settings),
        "findings": findings,
        "schema": schema,
        "target": model.target,
        "outcome": write_outcome(arrays, model.outcome),
        "seed": model.seed,
        **write_history(model),
        **write_pruning(arrays, model),
        "width": model.width,
        "stacks": stacks,
        "arrays": arrays.index,
    }


def _check_plain(record: Mapping[str, Any], name: str) -> None:
    """Refuses what JSON would silently change, and nesting that would exhaust the stack in a later copy."""
    values: list[Any] = [dict(record)]
    for _ in range(_MAX_NESTING):
        nested: list[Any] = []
        for value in values:
            if isinstance(value, dict):
                require(all(isinstance(key, str) for key in value), f"a key in its {name} is not text")
                nested += value.values()
            elif isinstance(value, list | tuple):
                nested += value
            elif not isinstance(value, str | int | float | None):
                raise InputError(f"its {name} hold a {type(value).__name__}, which is not a JSON value")
        values = nested
    require(not values, f"its {name} are nested too deeply")


def _read_parts(stream: BinaryIO, name: str) -> tuple[int, memoryview, memoryview]:
    """The version, the header and the arrays. A foreign file is refused before the rest of it is read."""
    preamble = b""
    while len(preamble) < _PREAMBLE.size and (more := stream.read(_PREAMBLE.size - len(preamble))):
        preamble += more
    if not preamble:
        raise ModelFileError(f"{name} is empty.")
    if not MAGIC.startswith(preamble[: len(MAGIC)]):
        raise ModelFileError(f"{name} is not a hornbeam model file.")
    if len(preamble) < _PREAMBLE.size:
        raise ModelFileError(f"{name} is truncated: it has only {len(preamble)} bytes.")
    _, version, header_size, data_size = _PREAMBLE.unpack(preamble)
    if version > VERSION:
        raise ModelFileError(
            f"{name} has format version {version}, and this hornbeam reads up to {VERSION}. Upgrade hornbeam."
        )
    rest, end = memoryview(stream.read()), header_size + data_size
    size, expected = len(preamble) + len(rest), len(preamble) + end + _CHECKSUM.size
    if size < expected:
        raise ModelFileError(f"{name} is truncated: it has {size:,} of {expected:,} bytes.")
    if rest[end:] != _CHECKSUM.pack(zlib.crc32(rest[:end], zlib.crc32(preamble))):
        raise ModelFileError(f"{name} is damaged: its content does not match its checksum.")
    return version, rest[:header_size], rest[header_size:end]


def _parsed(header: memoryview) -> object:
    try:
        return json.loads(str(header, "utf-8"))
    except (ValueError, RecursionError) as error:
        raise InputError("its header is not JSON") from error


def _model(version: int, header: object, data: memoryview) -> Model:
    require(version > 0, "its format version is 0")
    if version == 1:
        header = version_1.upgraded_header(header)
    arrays, width = ArrayReader(field(header, "arrays", list), data), field(header, "width", int)
    assert isinstance(header, dict)
    require(0 < width <= 8 * len(data), "the nodes' values do not fit in the file")
    for name in ("settings", "findings"):
        _check_plain(field(header, name, dict), name)
    model = Model(
        algorithm=field(header, "algorithm", str),
        settings=field(header, "settings", dict),
        schema=Schema.from_plain(field(header, "schema", dict)),
        target=field(header, "target", str, NoneType),
        outcome=read_outcome(arrays, field(header, "outcome", dict), width),
        trees=(),
        findings=read_findings(field(header, "findings", dict)),
        seed=field(header, "seed", int, NoneType),
        recipe=read_recipe(header),
        edits=read_edits(header),
    )
    check_answers(model, width)
    entries = field(header, "stacks", list)
    check_tree_count(sum(len(field(entry, "sizes", list)) for entry in entries))
    checker = NodeChecker(model.schema, classifies=isinstance(model.outcome, Classes))

    def unpacked(position: int) -> list[Tree]:
        stack = read_stack(arrays, f"{position}/", entries[position], width)
        checker.check(stack)
        return list(stack.trees())

    groups = map_on_threads(unpacked, range(len(entries)), count_threads(None))
    trees = [tree for group in groups for tree in group]
    if version > 1:
        trees = read_real_rows(arrays, trees, width if model.classifies else 1)
    model = replace(model, trees=tuple(trees))
    check_real_rows(model)
    return version_1.with_real_rows(model) if version == 1 else with_pruning(model, arrays, header, checker)
