"""tidy.py FILE: prints fresh evidence as tests/profiles keeps it, with no path of this machine."""
import json
import linecache
import os
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
MOST_SOURCE_BYTES = 4000  # so not those of a file with many programs


def text_at(place):
    path, _, line = place.rpartition(":")
    return linecache.getline(path, int(line)).strip() if line.isdigit() else ""


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def laid_out(evidence):
    """With a line for each site and bucket, and for a subject and its facts."""
    lists = {key: evidence.pop(key, []) for key in ("sites", "buckets", "subjects")}
    text = compact(evidence)[:-1].replace(',"source":', ',\n"source":')
    for key, items in lists.items():
        text += f',\n"{key}":[\n ' + ",\n ".join(map(compact, items)) + "]"
    return text.replace(',"data":', ',\n  "data":').replace(',"what_if":', ',\n  "what_if":') + "}"


with open(sys.argv[1], encoding="utf-8") as file:
    recording = json.load(file)

# The program may be edited later, so the tests know a line by its text.
places = (site["site"].get("place", "") for site in recording["sites"])
recording["source"] = {place: text_at(place) for place in places if text_at(place)}
if len(compact(recording.get("sources"))) > MOST_SOURCE_BYTES:
    del recording["sources"]
for bucket in recording["buckets"]:
    if bucket["processes"] == 1:
        del bucket["processes"]
    if bucket["operation"] not in ("search", "other"):
        bucket.pop("function", None)

print(laid_out(recording).replace(ROOT + "/", "").replace(os.getcwd(), "/data")
      .replace(sys.executable, "python3"))
