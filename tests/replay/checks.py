"""checks.py CHECK [ARGUMENT...]: tests the diagnosis on tests/profiles, and prints the faults."""
import glob
import json
import os
import random
import re
import subprocess
import sys

TESTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path.append(f"{TESTS}/cases")
from expected import CASES, codes, first_saving_s  # noqa: E402

KINDS = "io_s", "filters_s", "library_s", "wrapper_s"
SCALES = 0.25, 1, 4
LEAST_TURNS = 20  # of a loop whose flushes or closes are worth thinning
LOOP_COUNT = 50  # smaller counts in a recording are not of its loop
HARMLESS = "HDF5 is not the problem"

# As doc/findings.md gives them.
FLOOR_S, UNEXPLAINED_FLOOR_S, LEAST_SHARE, LARGE_SHARE = 0.03, 0.12, 0.05, 0.2

PROFILES = [f"{case.name}.{step}" for case in CASES for step in case.findings]
faults = []


def expect(is_true, *facts):
    if not is_true:
        faults.append(" ".join(map(str, facts)))
    return is_true


def text_of(name):
    with open(f"{TESTS}/profiles/{name}.json", encoding="utf-8") as file:
        return file.read()


def load(name):
    return json.loads(text_of(name))


def replay(profiles, scale=1):
    lines = subprocess.run([f"{os.environ['BUILD']}/tests/h5prof-replay", str(scale)], check=True,
                           input="\n".join(map(json.dumps, profiles)), stdout=subprocess.PIPE,
                           text=True).stdout.splitlines()
    assert len(lines) == len(profiles) > 0
    return [json.loads(line) for line in lines]


def replay_all(scale=1):
    return dict(zip(PROFILES, replay([load(name) for name in PROFILES], scale)))


def seconds(*buckets):
    return sum(bucket.get(kind, 0) for bucket in buckets for kind in KINDS)


def own_s(profile):
    return profile["elapsed_s"] - seconds(*profile["buckets"])


def real_saving_s(name):
    return load(f"{name}.slow")["elapsed_s"] - load(f"{name}.fixed")["elapsed_s"]


def time_of(finding):
    return finding["cost_s"] if finding["code"] == "unexplained" else finding["saving_s"]


def is_near(said, real, factor=2):
    return real / factor <= said <= real * factor


# --- The recordings as they are, and on machines of other speeds.

def table():
    results = replay_all()
    for case in CASES:
        for step, expected in case.findings.items():
            found = codes(results[f"{case.name}.{step}"])
            expect(found == expected, case.name, step, "has", found, "and not", expected)

        name = f"{case.name}.{case.step}"
        for first in results[name]["findings"][:1]:
            text = load(name)["source"].get(first["site"], "")
            expect(case.is_at(text), name, "is blamed at", first["site"], text)

    recorded = {os.path.basename(path)[:-5] for path in glob.glob(f"{TESTS}/profiles/*.json")}
    expect(recorded == set(PROFILES), "findings.txt lacks", recorded - set(PROFILES))
    for name in PROFILES:
        expect(not re.search(r"/(home|root|tmp|var(?!/_index)|work)/", text_of(name)),
               name, "names a path")


def savings():
    for scale in SCALES:
        results = replay_all(scale)
        for case in (case for case in CASES if case.saves_time):
            said_s = first_saving_s(results[f"{case.name}.slow"]) / scale
            real_s = real_saving_s(case.name)
            expect(is_near(said_s, real_s), case.name, "at", scale, "saves", real_s, "not", said_s)


def below_floor(result, scale):
    """What the gate's floor leaves of a result's findings, once its times are scaled down."""
    def stays(finding):
        floor_s = UNEXPLAINED_FLOOR_S if finding["code"] == "unexplained" else FLOOR_S
        return not finding["minor"] and scale * time_of(finding) >= floor_s

    return [finding["code"] for finding in result["findings"] if stays(finding)]


def scaled():
    results = {scale: replay_all(scale) for scale in SCALES}
    for name in PROFILES:
        lists = [codes(results[scale][name]) for scale in SCALES]

        # A fixed program can be so quick that what is left in it is under the floor.
        if name.endswith(".fixed"):
            slowest = results[max(SCALES)][name]
            for scale, found in zip(SCALES, lists):
                expected = below_floor(slowest, scale / max(SCALES))
                expect([code for code in found if code[0] != "("] == expected, name, "has", lists)
        else:
            expect(lists[0] == lists[1] == lists[2], name, "has", lists, "at", SCALES)


def cures():
    with open(f"{TESTS}/../lib/advice/cures/cures.def", encoding="utf-8") as file:
        known = set(re.findall(r"^CURE\((\w+)\)", file.read(), re.MULTILINE))

    best = {max(result["cures"], key=lambda cure: cure["saving_s"])["name"]
            for result in replay_all().values() if result["cures"]}
    expect(known == best, "no recording has as its best cure:", known - best)


# --- What holds for any profile.

def check_sense(label, profile, result, scale=1):
    findings, verdict = result["findings"], result["summary"]["verdict"]
    inside_s, elapsed_s = scale * seconds(*profile["buckets"]), scale * profile["elapsed_s"]
    times = [time_of(finding) for finding in findings]
    if not expect(all(time is not None and time >= 0 for time in times), label, "has", times):
        return

    expect(sum(times) <= min(inside_s, elapsed_s) * (1 + 1e-6), label, times, "pass", inside_s)
    words = " ".join([verdict] + [f"{each['message']} {each['fix']}" for each in findings])
    expect(not re.search(r"\b(nan|inf) (?!for)|\b(nan|inf)%|\(null\)", words), label, words)

    unexamined_s = scale * profile.get("unsampled_s", 0)
    if HARMLESS in verdict or "no fault" in verdict.lower():
        expect(inside_s + unexamined_s < LARGE_SHARE * elapsed_s, label, "is told:", verdict)
    if unexamined_s > LARGE_SHARE * elapsed_s:
        expect("could not be examined" in verdict, label, "is told:", verdict)

    boost_s = max((finding.get("boost_saving_s", 0) for finding in findings), default=0)
    if boost_s >= max([FLOOR_S, LEAST_SHARE * elapsed_s] + [f["saving_s"] or 0 for f in findings]):
        expect("h5boost" in verdict, label, "is told:", verdict)


def sums_and_verdicts():
    profiles = [load(name) for name in PROFILES]
    for scale in SCALES:
        for name, profile, result in zip(PROFILES, profiles, replay(profiles, scale)):
            check_sense(f"{name} at {scale}", profile, result, scale)


def healthy():
    names = [f"{case.name}.run" for case in CASES if case.findings.get("run") == []]
    profiles = [load(name) for name in names]
    for scale in SCALES:
        for name, result in zip(names, replay(profiles, scale)):
            expect(result["summary"]["verdict"].startswith(HARMLESS), name, result["summary"])

    for profile in profiles:
        profile["unsampled_s"] = min(0.9 * profile["elapsed_s"], own_s(profile))
    for name, result in zip(names, replay(profiles)):
        verdict = result["summary"]["verdict"]
        expect(result["findings"] == [] and HARMLESS not in verdict
               and "could not be examined" in verdict, name, "unsampled:", verdict)


def counts_in(value, keys):
    """Each (object, key) with one of those keys, at any depth."""
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        if isinstance(child, (dict, list)):
            yield from counts_in(child, keys)
        elif key in keys:
            yield value, key


COUNTS = {"count", "opens", "sessions", "file_opens", "writing_opens", "reads", "writes", "flushes",
          "resizes", "requests", "objects", "attributes", "refills", "read_calls", "write_calls",
          "metadata_calls", "requested_bytes", "requested_read_bytes", "requested_written_bytes",
          "read_bytes", "written_bytes", "metadata_read_bytes", "metadata_written_bytes",
          "reread_bytes", "request_bytes", "distinct_bytes", "file_bytes", "fill_bytes"}
FLAGS = "in_order", "in_stored_order", "by_whole_rows", "are_written_whole", "are_of_one_size"


def perturbed(name, dice):
    profile = load(name)
    outside_s = own_s(profile) * 10 ** dice.uniform(-2, 2)
    for bucket, kind in counts_in(profile["buckets"], KINDS):
        bucket[kind] *= 10 ** dice.uniform(-2, 2) * (dice.random() > 0.1)

    for owner, key in counts_in(profile, COUNTS):
        if not isinstance(owner[key], bool) and dice.random() < 0.2:
            owner[key] = round(owner[key] * 10 ** dice.uniform(-2, 2)) or 1
    for subject in profile["subjects"]:
        subject.setdefault("data", {})[dice.choice(FLAGS)] = dice.random() < 0.5

    profile["elapsed_s"] = seconds(*profile["buckets"]) + max(outside_s, 0)
    profile["unsampled_s"] = max(outside_s, 0) * dice.choice((0, 0, 0.5, 1))
    profile["writes_for_live_readers"] = dice.random() < 0.1
    return profile


def perturbations(rounds="12"):
    labels = [(name, seed) for name in PROFILES for seed in range(int(rounds))]
    profiles = [perturbed(name, random.Random(f"{name} {seed}")) for name, seed in labels]
    for label, profile, result in zip(labels, profiles, replay(profiles)):
        check_sense(label, profile, result)


# --- Sweeps over sizes.

def check_sweep(name, code, sizes, profiles, real_s, is_due):
    """The finding spans one run of sizes, with all that are due, and its saving is smooth."""
    ratios = []
    for size, profile, result, real, due in zip(sizes, profiles, replay(profiles), real_s, is_due):
        check_sense(f"{name} at {size}", profile, result)
        found = [finding for finding in result["findings"] if not finding["minor"]]
        is_first = [finding["code"] for finding in found[:1]] == [code]
        expect(is_first or not due, name, "at", size, "has", codes(result))

        ratios.append(found[0]["saving_s"] / real if is_first else None)
        if is_first:
            expect(is_near(ratios[-1], 1), name, "at", size, "promises", ratios[-1], "times")

    seen = "".join("-" if ratio is None else "x" for ratio in ratios)
    expect(re.fullmatch("-*x+-*", seen) and any(is_due), name, "comes and goes:", seen)
    for size, next_size, ratio, next_ratio in zip(sizes, sizes[1:], ratios, ratios[1:]):
        if ratio and next_ratio:
            expect(is_near(ratio, next_ratio, (next_size / size) ** 2), name, "jumps from", ratio,
                   "to", next_ratio, "of the real saving after", size)


def costliest(profile):
    return max(profile["buckets"], key=seconds)


def with_rows_of(floats):
    """long_rows with other rows. Its fixed step tells how long the bytes take."""
    profile, of_bytes = load("long_rows.slow"), costliest(load("long_rows.fixed"))
    loop, outside_s = costliest(profile), own_s(profile)
    subject = profile["subjects"][loop["dataset"]]
    factor = floats / subject["dataset"]["layout"]["shape"][1]

    for kind in KINDS:
        bytes_s = min(loop.get(kind, 0), of_bytes.get(kind, 0))
        loop[kind] = loop.get(kind, 0) + (factor - 1) * bytes_s
    for owner, key in counts_in(profile, {"bytes", *COUNTS}):
        if key.endswith("bytes") and owner[key] >= loop["count"] * 4096:
            owner[key] = round(owner[key] * factor)

    # HDF5 reads shorter rows 64 KiB at a time.
    for owner, key in counts_in(profile, {"read_calls"}):
        if owner[key] > 1:
            owner[key] = min(loop["count"], round(owner[key] * factor))

    subject["dataset"]["layout"]["shape"][1] = subject["dataset"]["max_shape"][1] = floats
    subject["data"]["usual_box"][1] = floats
    profile["elapsed_s"] = outside_s + seconds(*profile["buckets"])
    return profile


def row_widths():
    widths = sorted({round(2 ** (step / 4)) for step in range(8, 81)} | {4095, 4097})
    profiles = [with_rows_of(floats) for floats in widths]
    real_s = real_saving_s("long_rows")

    # Block reads are due wherever they would halve the run.
    check_sweep("long_rows", "small-calls", widths, profiles, [real_s] * len(widths),
                [2 * real_s >= profile["elapsed_s"] for profile in profiles])


def with_loop_of(name, factor):
    """The same loop over more or less data. What is done only a few times stays as it is."""
    profile = load(name)
    outside_s, site = own_s(profile), costliest(profile)["site"]
    for bucket, kind in counts_in(profile["buckets"], KINDS):
        if bucket.get("site") == site or bucket.get("count", 0) >= LOOP_COUNT:
            bucket[kind] *= factor

    for subject in profile["subjects"]:
        for facts in subject.get("data", {}), subject.get("file", {}):
            facts["bytes"] = round(facts.get("bytes", 0) * factor)
        shape = subject.get("dataset", {}).get("layout", {}).get("shape")
        if shape and subject["alike"]["members"] == 1:
            shape[0] = round(shape[0] * factor)
    for owner, key in counts_in(profile, {"processes", "members", "closes", *COUNTS}):
        if owner[key] >= LOOP_COUNT:
            owner[key] = round(owner[key] * factor)

    profile["elapsed_s"] = outside_s + seconds(*profile["buckets"])
    return profile


def loop_lengths(*names):
    first_codes = {case.name: case.findings[case.step][:1] for case in CASES}

    for name in names:
        turns = max(bucket.get("count", 0) for bucket in load(f"{name}.slow")["buckets"])
        factors = [2 ** (step / 3) for step in range(-15, 19)]
        factors = [factor for factor in factors if turns * factor >= LEAST_TURNS]
        profiles = [with_loop_of(f"{name}.slow", factor) for factor in factors]
        real_s = [real_saving_s(name) * factor for factor in factors]
        is_due = [real >= 2 * max(FLOOR_S, LEAST_SHARE * profile["elapsed_s"])
                  for real, profile in zip(real_s, profiles)]
        check_sweep(name, *first_codes[name], factors, profiles, real_s, is_due)


# --- Whose time a finding claims.

def with_large_call(name):
    """Another line moves all of the dataset in one plain call, and takes as long as the loop."""
    profile = load(name)
    loop = costliest(profile)
    data = profile["subjects"][loop["dataset"]]["data"]
    reads = loop["operation"] == "read"

    site = profile["sites"][loop["site"]]["site"]
    profile["sites"].append({"site": {**site, "place": "other:1"}})
    profile["buckets"].append({
        "site": len(profile["sites"]) - 1, "dataset": loop["dataset"], "file": loop["file"],
        "operation": loop["operation"], "count": 1, "requested_bytes": data["bytes"],
        "io_s": seconds(loop) / 2, "library_s": seconds(loop) / 2})
    data["usage"]["reads" if reads else "writes"] += 1
    data["usage"]["requested_read_bytes" if reads else "requested_written_bytes"] += data["bytes"]
    data["distinct_bytes"] = data["bytes"]
    profile["elapsed_s"] += seconds(loop)
    return profile


def claims():
    result = replay([load("loop_and_scan.slow")])[0]
    source = load("loop_and_scan.slow")["source"]
    lines = {cure["name"]: [source[place].split("# ")[-1] for place in cure["lines"]]
             for cure in result["cures"]}
    expect(lines["read_in_fewer_calls"] == ["slow: loop_and_scan"], "loop_and_scan:", lines)

    for name in "element_loop", "append_rows", "index_list", "detector_sum":
        before, after = replay([load(f"{name}.slow"), with_large_call(f"{name}.slow")])
        [alone] = before["cures"]
        expect(any(cure["name"] == alone["name"] and "other:1" not in cure["lines"]
                   and cure["saving_s"] <= 1.01 * alone["saving_s"] for cure in after["cures"]),
               name, after["cures"])


def reports(saved):
    """Each case's findings and verdict, put into a real result, print within 45 lines."""
    with open(saved, encoding="utf-8") as file:
        real = json.load(file)

    for name, result in replay_all().items():
        if name.endswith(".slow"):
            summary = {**real["summary"], "verdict": result["summary"]["verdict"]}
            with open("grafted.json", "w", encoding="utf-8") as file:
                json.dump({**real, "findings": result["findings"], "summary": summary}, file)

            report = subprocess.check_output(["h5prof", "--load", "grafted.json"], text=True)
            expect("\nFinding: " in report and report.count("\n") <= 45, name, report)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    sys.exit("\n".join(faults) or 0)
