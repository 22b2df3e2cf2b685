"""The calls to pyreadstat. Run as a program, this module makes them in a process of its own.

ReadStat, the C library inside it, crashes on some damaged files, and would take the user's session with it.
"""

import io
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

Labels = Mapping[Any, str]  # by code
# By column: the values, the value labels, and SPSS's level of measurement.
Content = tuple[dict[str, list[Any]], dict[str, Labels], dict[str, str]]


def read_content(function: str, data: bytes, catalog: str | None, encoding: str | None) -> Content:
    """`function` is pyreadstat's, and `catalog` is the path of SAS's value labels. Raises ValueError for damage."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    try:
        values, metadata = read(io.BytesIO(data), encoding=encoding, output_format="dict")
        labels = metadata.variable_value_labels
        if function == "read_sav":
            options = {"encoding": encoding, "output_format": "dict", "metadataonly": True, "user_missing": True}
            missing = read(io.BytesIO(data), **options)[1].missing_ranges
            labels = {name: _without_missing(labels[name], missing.get(name, [])) for name in labels}
        elif catalog is not None:
            formats = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")[1].value_labels
            used = metadata.variable_to_label
            labels = {name: formats.get(used[name].rstrip("0123456789."), {}) for name in used}  # without the width
    except Exception as error:  # Damage shows as errors of many types, which differ between versions.
        raise ValueError(error) from None
    return values, labels, metadata.variable_measure


def read_content_apart(*arguments: Any) -> Content:
    """`read_content` in a new process."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=pickle.dumps(arguments), capture_output=True, env=environment)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(last_line.removeprefix("ValueError: ") or "its reader crashed")
    return pickle.loads(done.stdout)


def _without_missing(labels: Labels, ranges: list[dict[str, Any]]) -> Labels:
    """A label such as "refused" must not become the highest level of an order."""
    return {code: labels[code] for code in labels if not any(span["lo"] <= code <= span["hi"] for span in ranges)}


if __name__ == "__main__":
    pickle.dump(read_content(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
