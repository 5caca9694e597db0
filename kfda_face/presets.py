"""Read settings from a preset or a TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any, TypeAlias

from kfda_face.config import Settings, check
from kfda_face.errors import SettingError, suggest
from kfda_face.text import read_text

Config: TypeAlias = str | os.PathLike[str]
"""The name of a preset, or the path of a TOML file."""

DEFAULT = "gabor"
LARGEST_CONFIG = 1_000_000


def preset_files() -> dict[str, Path]:
    """Return each preset's file by name."""
    package = Path(__file__).parent
    # A wheel carries the checkout's configs folder inside the package.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_settings(config: Config = DEFAULT, **overrides: Any) -> Settings:
    """Resolve the defaults, then what `config` extends, then `config`, then `overrides`."""
    return Settings.from_mapping(_values(config, preset_files()) | overrides)


def _values(config: Config, presets: dict[str, Path]) -> dict[str, Any]:
    name = os.fspath(config)
    path = presets.get(name, Path(name))
    if not os.path.isfile(path):
        raise SettingError(f"'{name}' is neither a preset nor a file.", suggest(name, [*presets]))
    text = read_text(path, LARGEST_CONFIG, SettingError)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(
            f"{path} is not valid TOML: {error}.",
            'Write one setting a line, with straight quotes around words: kernel = "linear"',
        ) from None
    parent = str(values.pop("extends", DEFAULT))
    try:
        if parent not in presets:
            raise SettingError(f"'extends' names no preset: {parent}.", suggest(parent, [*presets]))
        if tables := [key for key, value in values.items() if isinstance(value, dict)]:
            raise SettingError(f"Settings have no sections, such as [{tables[0]}].", "Remove it.")
        check(values)
    except SettingError as error:
        raise SettingError(f"{path}: {error.problem}", error.remedy) from None
    return values if name == DEFAULT else _values(parent, presets) | values
