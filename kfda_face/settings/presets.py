"""Read settings from a preset, a TOML file and keywords."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from kfda_face.base.errors import SettingError, suggest
from kfda_face.base.text import read_text
from kfda_face.faces.descriptors.features import FEATURES
from kfda_face.faces.descriptors.own_network import ONNX
from kfda_face.media.sources import path_of
from kfda_face.settings.kinds import FILE
from kfda_face.settings.schema import Settings, check, refuse_idle

type Config = str | os.PathLike[str] | Settings
"""The name of a preset, the path of a TOML file, or the settings that `tune` returns."""

AUTO = DEFAULT = "auto"
"""The preset that stands for another; `settings.auto` says which."""
LARGEST_CONFIG = 1_000_000
_DESCRIPTOR_OF_FILE = {"features": FEATURES, "network": ONNX}
"""The settings that name a file, and the descriptor that naming one implies."""


@dataclass(frozen=True)
class Request:
    """Settings as a user asked for them: a preset, then a file's values, then flags or keywords."""

    name: str  # The config as it was given.
    preset: str  # `AUTO` if the images are to decide.
    from_file: Mapping[str, Any]
    overrides: Mapping[str, Any]
    settled: bool = False  # Whether `from_file` holds `Settings`, which were checked when made.

    @classmethod
    def of(cls, config: Config, overrides: Mapping[str, Any]) -> Request:
        """Read and check a config and its overrides."""
        overrides = _with_files(overrides, "")
        check(overrides)
        if isinstance(config, Settings):
            return cls("settings", AUTO, config.to_mapping(), overrides, settled=True)
        name = path_of(config, "a preset's name, a TOML file or settings")
        values: dict[str, Any] = {}
        if name in (presets := preset_names()):
            preset = name
        elif os.path.isfile(name):
            preset, values = _read(Path(name))
        else:
            raise SettingError(f"'{name}' is neither a preset nor a file.", suggest(name, presets))
        return cls(name, preset, values, overrides)

    @property
    def given(self) -> dict[str, Any]:
        """The values that the user wrote, in the file or beside it."""
        return {**self.from_file, **self.overrides}

    @property
    def exclude(self) -> tuple[str, ...]:
        """The patterns to leave out, which are needed before anything else is settled."""
        return tuple(self.given.get("exclude", Settings.exclude))

    def on(self, base: Settings) -> Settings:
        """Apply the given values. Callers check that the overrides act somewhere."""
        settings = Settings.from_mapping(base.to_mapping() | self.given)
        if self.from_file and not self.settled:
            with _blaming(self.name):  # A flag may make a file's line idle, but the file must not.
                alone = Settings.from_mapping({**base.to_mapping(), **self.from_file})
                refuse_idle(self._wishes(base, alone), [alone, settings])
        return settings

    def _wishes(self, base: Settings, alone: Settings) -> dict[str, Any]:
        """Return the file's values, but for those that only repeat a preset for its descriptor."""
        presets = [preset_settings(name) for name in preset_files()]
        related = [preset for preset in presets if preset.descriptor == alone.descriptor]
        usual = [base, *(related or presets)]
        return {
            name: value
            for name, value in self.from_file.items()
            if all(getattr(alone, name) != getattr(preset, name) for preset in usual)
        }


@cache
def preset_settings(name: str) -> Settings:
    """Return a preset, with all that it extends and the defaults."""
    parent, values = _read(preset_files()[name])
    inherited = {} if parent == AUTO else preset_settings(parent).to_mapping()
    return Settings.from_mapping(inherited | values)


def preset_names() -> list[str]:
    """Return what --config and `extends` can name."""
    return [AUTO, *preset_files()]


def preset_files() -> dict[str, Path]:
    """Return each preset's file by name."""
    package = Path(__file__).parent.parent
    # A wheel carries the checkout's configs folder inside the package.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    """Return the preset that a file extends, and its own values."""
    text = read_text(path, LARGEST_CONFIG, SettingError)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(
            f"{path} is not valid TOML: {error}.",
            'Write one setting a line, with straight quotes around words: kernel = "linear"',
        ) from None
    parent = str(values.pop("extends", DEFAULT))
    with _blaming(path):
        if parent not in (presets := preset_names()):
            raise SettingError(f"'extends' names no preset: {parent}.", suggest(parent, presets))
        if tables := [key for key, value in values.items() if isinstance(value, dict)]:
            raise SettingError(f"Settings have no sections, such as [{tables[0]}].", "Remove it.")
        check(values)
    return parent, _with_files(values, os.path.dirname(path))


def _with_files(values: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """Start each file's path at `folder`, and add the descriptor that it implies."""
    completed = dict(values)
    for name, descriptor in _DESCRIPTOR_OF_FILE.items():
        if isinstance(values.get(name), str | os.PathLike) and values[name]:
            completed[name] = os.path.join(folder, os.path.expanduser(values[name]))
            completed.setdefault("descriptor", descriptor)
    if (
        completed.get("descriptor") == ONNX
        and values.get("network")
        and FILE.allows(completed["network"])
    ):
        # A model keeps this path, and may be used from any folder.
        completed["network"] = os.path.abspath(completed["network"])
    return completed


@contextmanager
def _blaming(file: object) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError(f"{file}: {error.problem}", error.remedy) from None
