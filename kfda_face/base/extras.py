"""The optional libraries, and the one way to say how to get them."""


def how_to_install(extra: str) -> str:
    """Return the remedy for an extra that is missing."""
    return (
        f'In the project\'s folder, install it again with ".[{extra}]" in place of ".", as in: '
        f'uv tool install --python 3.14 ".[{extra}]"'
    )
