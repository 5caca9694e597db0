"""How much more memory this process can have."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For versions 2 and 1: the folder, the limit, the use, and the part of that which can be reclaimed.
_LAYOUTS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available_bytes() -> int:
    """Return the free memory, within any limit on this process, its container or its job."""
    import psutil

    room = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS") and (limit := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - psutil.Process().memory_info().vms)
    return max(int(min(room)), 0)


def _room_in_cgroups() -> Iterator[int]:
    """Yield what is left under each limit, from the process's own cgroup up to the root."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        for controller in _LAYOUTS.keys() & controllers.split(","):
            top, limit, used, reclaimable = _LAYOUTS[controller]
            for below in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
                folder = CGROUPS / top / below
                with suppress(OSError, ValueError):  # No such group here, or no limit on it.
                    figures = dict(
                        map(str.split, (folder / "memory.stat").read_text().splitlines())
                    )
                    room = int((folder / limit).read_text()) - int((folder / used).read_text())
                    yield room + int(figures.get(reclaimable, 0))
