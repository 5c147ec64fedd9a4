"""The joins that are timed, described so that mrjoin and every peer can run them."""

import json
from dataclasses import asdict, dataclass, replace


@dataclass(frozen=True)
class Job:
    """Sides are table names until `Bench.materialise` makes them paths. Fields count from 1."""

    left: str
    right: str
    left_width: int
    right_width: int
    left_key: tuple[int, ...]
    right_key: tuple[int, ...]
    append: tuple[int, ...]
    kind: str = "inner"
    ordered: bool = False
    """Whether the output is to be in the order of its keys."""

    def options(self) -> list[str]:
        lists = {"left-key": self.left_key, "right-key": self.right_key, "append": self.append}
        words = [
            f"--{name}={','.join(map(str, fields))}" for name, fields in lists.items() if fields
        ]
        return [*words, f"--type={self.kind}", *(["--sorted"] if self.ordered else [])]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Job":
        return Job(**json.loads(text))


def with_users(left: str, right: str = "users", width: int = 4, key: int = 2) -> Job:
    return Job(left, right, width, 4, (key,), (1,), (2, 3, 4))


JOBS = {
    "menu": Job("orders", "menu", 5, 4, (4,), (1,), (2,)),
    "users": with_users("clicks"),
    "big": Job("orders", "payments", 5, 3, (1,), (1,), (2, 3)),
    "sorted": Job("orders+sorted", "payments+sorted", 5, 3, (1,), (1,), (2, 3)),
    "wide": with_users("wide", width=60, key=31),
    "quotes": with_users("remarks+quoted", "users+quoted", width=5),
    "some-quotes": with_users("remarks", width=5),
    "crlf": with_users("clicks+crlf", "users+crlf"),
    "long-keys": with_users("long-clicks", "long-users"),
    "composite": Job("composite-clicks", "composite-users", 6, 6, (2, 3, 4), (1, 2, 3), (4, 5, 6)),
    "repeats": with_users("few-clicks", "repeated-users"),
    "skew": with_users("skewed-clicks"),
}

OTHER_JOBS = {
    "narrow": Job("edges", "ranks", 2, 2, (2,), (1,), (2,)),
    "long-rows": with_users("essays", width=3),
    "few-matches": with_users("rare-clicks"),
    "small-left": Job("users", "clicks", 4, 4, (1,), (2,), (1, 3, 4)),
    "big, in order": replace(JOBS["big"], ordered=True),
    "users, in order": replace(JOBS["users"], ordered=True),
}
"""Shapes that only the breadth sections run."""
