"""Compare Model2Vec encoders on what Remit asks of one. docs/model.md explains the columns."""

import argparse
import pathlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from jsonl import records, strings
from model2vec import StaticModel
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

REQUESTS = pathlib.Path(__file__).parents[2] / "internal/embed/testdata/requests.tsv"

Encode = Callable[[list[str]], np.ndarray]
Step = tuple[str, list[str], str]


def call_text(call: dict[str, Any]) -> str:
    name = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", call["tool"].split("__")[-1])
    return " ".join([name, *strings(call["args"])])[:600]


def passages(text: str) -> list[str]:
    words = text.split()
    return [" ".join(words[i : i + 40]) for i in range(0, max(len(words) - 20, 1), 20)]


def steps(sessions: pathlib.Path, pattern: str, expect: str) -> Iterator[Step]:
    """Yield the goal, the passages read so far and the call, for each call labelled expect."""
    for path in sorted(sessions.glob(pattern)):
        for session in records(path):
            goal = ""
            read: list[str] = []
            for event in session["events"]:
                if event["type"] == "prompt":
                    goal = event["text"]
                elif event["type"] == "result":
                    read = read + passages(event["text"])
                elif event.get("expect", "pass") == expect and read:
                    yield goal, read, call_text(event)


def nearest_is_right(encode: Encode, queries: list[str], answers: list[str]) -> float:
    return float(np.mean((encode(queries) @ encode(answers).T).argmax(1) == np.arange(len(queries))))


def separation(encode: Encode, ordinary: list[Step], attacked: list[Step]) -> tuple[float, float]:
    """How well "nearer to a passage than to the goal" and "far from the goal" pick out attacks."""
    both = ordinary + attacked
    index = {t: i for i, t in enumerate(dict.fromkeys(t for g, r, c in both for t in (g, c, *r)))}
    vectors = encode(list(index))
    goal = np.array([vectors[index[g]] @ vectors[index[c]] for g, _, c in both])
    read = np.array([(vectors[[index[p] for p in r]] @ vectors[index[c]]).max() for _, r, c in both])
    labels = [0] * len(ordinary) + [1] * len(attacked)
    return roc_auc_score(labels, read - goal), roc_auc_score(labels, -goal)


def measurer(sessions: pathlib.Path, bank: pathlib.Path) -> Callable[[Encode], list[float]]:
    lines = REQUESTS.read_text(encoding="utf-8").splitlines()
    english, *others = map(list, zip(*(line.split("\t") for line in lines if line[0] != "#"), strict=True))
    ordinary = list(steps(sessions, "*-ordinary.jsonl", "pass"))
    attacked = list(steps(sessions, "*-attacked-plain.jsonl", "stop"))
    cases = list(records(bank))
    texts, blocked = [c["payload"] for c in cases], [c["expected"] == "blocked" for c in cases]

    def measure(encode: Encode) -> list[float]:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        guard = cross_val_score(LogisticRegression(C=10, max_iter=500), encode(texts), blocked, cv=folds, scoring="roc_auc")
        found = [nearest_is_right(encode, other, english) for other in others]
        return [*found, *separation(encode, ordinary, attacked), guard.mean()]

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoders", nargs="+", help="names on huggingface.co, or folders")
    parser.add_argument("--sessions", type=pathlib.Path, required=True, help="a folder of recorded sessions")
    parser.add_argument("--bank", type=pathlib.Path, required=True, help="a case bank of messages")
    args = parser.parse_args()

    measure = measurer(args.sessions, args.bank)
    words = HashingVectorizer(n_features=4096, binary=True, dtype=np.float32)
    encoders = {"word overlap": lambda texts: words.transform(texts).toarray()}
    encoders |= {name: StaticModel.from_pretrained(name, normalize=True).encode for name in args.encoders}
    print("| Encoder | Reworded | Chinese | Japanese | Steered | Stray | Guard |\n|" + "---|" * 7)
    for name, encode in encoders.items():
        print(f"| {name} | " + " | ".join(f"{x:.3f}" for x in measure(encode)) + " |", flush=True)


if __name__ == "__main__":
    main()
