"""What a comparison asks for: each config, with each combination of the settings that vary."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from kfda_face.base.errors import SettingError
from kfda_face.evaluation.running.own_classifiers import OwnClassifier, is_estimator
from kfda_face.settings.kinds import listed
from kfda_face.settings.presets import Config, Request
from kfda_face.settings.schema import DECLARATIONS, check

type Vary = Mapping[str, Iterable[Any]] | str | Iterable[str]
"""Values by setting, or texts such as "degree=1,2,3"."""

MOST_VARIANTS = 2000


@dataclass(frozen=True)
class ClassifierRequest(Request):
    """The settings that make the vectors for a user's classifier. `name` is the classifier's."""

    classifier: OwnClassifier = field(kw_only=True)


def requests_for(
    configs: Sequence[Config | OwnClassifier | Any], overrides: Mapping[str, Any], vary: Vary | None
) -> list[Request]:
    """Return a request for each config and each combination of the values in `vary`."""
    varied = _varied(vary or {})
    if "exclude" in varied:
        raise SettingError("'exclude' cannot be varied.", "Every row must have the same photos.")
    for name in varied.keys() & overrides.keys():
        raise SettingError(f"'{name}' cannot be varied and also fixed.", "Give it once.")
    count = len(configs) * math.prod(map(len, varied.values()))
    if count > MOST_VARIANTS:
        problem = f"That is {count:,} combinations of settings."
        raise SettingError(problem, f"Ask for at most {MOST_VARIANTS:,} at once.")
    combinations = [
        {**overrides, **dict(zip(varied, values, strict=True))}
        for values in product(*varied.values())
    ]
    requests: list[Request] = []
    titles = []
    for config in configs:
        own = OwnClassifier(config) if is_estimator(config) else config
        if not isinstance(own, OwnClassifier):
            requests += [Request.of(own, values) for values in combinations]
            continue
        titles.append(own.title)
        turn = titles.count(own.title)
        name = own.title if turn == 1 else f"{own.title} ({turn})"
        for values in combinations:
            parts: dict[str, Any] = vars(Request.of(own.on, values)) | {"name": name}
            requests.append(ClassifierRequest(**parts, classifier=own))
    return requests


def _varied(vary: Vary) -> dict[str, list[Any]]:
    if isinstance(vary, Mapping):
        given = list(vary.items())
    else:
        given = [_parsed(text) for text in ([vary] if isinstance(vary, str) else vary)]
    varied: dict[str, list[Any]] = {}
    for name, values in given:
        several = isinstance(values, Iterable) and not isinstance(values, str)
        # A grid holds numpy scalars.
        plain = [v.item() if hasattr(v, "item") else v for v in values] if several else []
        if not plain:
            raise SettingError(f"'{name}' has no values to vary.", "Give a list of them.")
        for value in plain:
            check({name: value})
        varied.setdefault(name, []).extend(plain)
    return varied


def _parsed(text: str) -> tuple[str, Iterable[Any]]:
    name, equals, values = text.partition("=")
    name = name.strip().replace("-", "_")
    if not equals:
        raise SettingError(f"--vary cannot be '{text}'.", "Write it as degree=1,2,3.")
    if name not in DECLARATIONS:
        check({name: None})
    return name, [DECLARATIONS[name].kind.parse(value) for value in listed(values)]
