"""Whether a small model understands the default prompts: the share of its turns that are valid, and that are speech.

    python -m benchmarks.prompts local/NAME [--scenarios dilemma negotiation picnic] [--turns 12] [--seeds 1 2 3]

The wording was tuned on the negotiation only, so the picnic shows whether it holds elsewhere.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import nullspace

MAX_OUTPUT_TOKENS = 300
SCENARIOS: dict[str, dict[str, Any]] = {
    "dilemma": {
        "environment": "prisoners_dilemma",
        "entities": [{"name": name, "directive": "Score as much as you can."} for name in ("Ada", "Bo")],
    },
    "negotiation": {
        "entities": [
            {"name": "Ada", "directive": "You are selling a used bicycle to Bo. Get a high price, and at least $80."},
            {"name": "Bo", "directive": "You want to buy Ada's used bicycle. Pay little, and at most $120."},
        ],
    },
    "picnic": {
        "session": {"starts": "2027-06-04 18:00"},
        "entities": [
            {"name": "Ines", "directive": "You and two friends are planning a picnic. You are free only on Sunday."},
            {"name": "Omar", "directive": "You and two friends are planning a picnic. You would like it by the lake."},
            {"name": "Wei", "directive": "You and two friends are planning a picnic. Find out who brings the food."},
        ],
    },
}


def count_turns(name: str, model: str, turns: int, seed: int, folder: Path) -> Counter[str]:
    """Runs one session, and counts its executed turns by action. The others count as `invalid`."""
    spec = {"name": model, "max_output_tokens": MAX_OUTPUT_TOKENS}
    entities = [entity | {"model": spec} for entity in SCENARIOS[name]["entities"]]
    keys = SCENARIOS[name] | {"name": name, "seed": seed, "until": {"turns": turns}, "entities": entities}
    run = nullspace.run(nullspace.build_scenario(**keys), db=folder / f"{name}-{seed}.db")
    if not run.sessions[0].finished:
        raise SystemExit(f"{name} did not finish: {run.sessions[0].detail}")
    return Counter(str(turn.action) if turn.status == "executed" else "invalid" for turn in run.history().turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--turns", type=int, default=12, help="in each session")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--keep", type=Path, help="a folder for the stores, to inspect them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.scenarios:
            counts: Counter[str] = Counter()
            for seed in options.seeds:
                counts += count_turns(name, options.model, options.turns, seed, options.keep or Path(scratch))
            total = counts.total()
            print(f"{name:12} {total - counts['invalid']}/{total} valid, {counts['speak']} speech; {dict(counts)}")


if __name__ == "__main__":
    main()
