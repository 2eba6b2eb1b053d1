"""Fails if a result lacks a key that an older one had, or has it with another type.

    lost_keys.py OLD NEW [OLD NEW...]
"""
import json
import sys

# The values of these keys are names that scripts test for.
NAMING_KEYS = {"tool", "test", "code", "verdict", "setting", "layout", "index", "field", "ph"}
SENTENCES = {".summary.verdict"}  # which have such a key, but are for people

# Whether these have a value depends on the machine, or on how busy it is.
MAY_BE_NULL = {".environment.cpu", ".results[].device_bytes"}
MAY_BE_ABSENT = {"iopipe": ".warnings"}


def is_name(path):
    return path.rpartition(".")[2] in NAMING_KEYS and path not in SENTENCES


def facts(value, path=""):
    """Yields (path, fact) for all that is in a JSON value."""
    yield path, "is there"
    if value is not None and path not in MAY_BE_NULL:
        yield path, f"has the type {type(value).__name__}"

    if isinstance(value, dict):
        for key, member in value.items():
            yield from facts(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from facts(item, f"{path}[]")
    elif isinstance(value, str) and is_name(path):
        yield path, f"can be {value!r}"


def lost(old_path, new_path):
    with open(old_path) as old_file, open(new_path) as new_file:
        old, new = json.load(old_file), json.load(new_file)

    optional = MAY_BE_ABSENT.get(old.get("tool"), ())
    return [
        f"{old_path}: no longer true: {path} {fact}"
        for path, fact in sorted(set(facts(old)) - set(facts(new)))
        if not path.startswith(optional)
    ]


if __name__ == "__main__":
    paths = sys.argv[1:]
    if not paths or len(paths) % 2:
        sys.exit(__doc__)

    losses = [line for pair in zip(paths[::2], paths[1::2]) for line in lost(*pair)]
    sys.exit("\n".join(losses) or 0)
