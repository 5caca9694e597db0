"""Errors that a user can mend. Each says what is wrong and what to do about it."""


class KfdaError(Exception):
    """A problem and its remedy, as two sentences."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}".rstrip()


class SettingError(KfdaError, ValueError):
    """A setting, option or config file cannot be used."""


class WeightsError(SettingError):
    """Pretrained weights that the settings need cannot be had."""


class DataError(KfdaError):
    """A folder, list or split file cannot be used."""


class ImageError(DataError):
    """One image cannot be used. Batches report it and go on."""


class ModelError(KfdaError):
    """A model file cannot be read or written."""


def suggest(word: str, choices: list[str]) -> str:
    """Return a sentence that offers the nearest choice, or else the first few."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else '.'}"
