"""Page files that are named by their path, when the other files in their folder come and go.

Their volume is `FOLDER` while they are the only set there, and otherwise `FOLDER/pN.txt`. A file that outgrows one page
leaves its set, and becomes a volume. In each case the pages' ids stay the same, and the old volume must give them up.
"""

import re
from collections.abc import Collection

from sqlalchemy import Connection, select

from zhudag.store.keys import number_of
from zhudag.store.tables import pages, volumes
from zhudag.store.texts import TextKey


def left_behind(connection: Connection, name: str, twins: Collection[str]) -> dict[str, list[TextKey]]:
    """For each volume that this one may have been called, the pages there that are from its files.

    `twins` are volumes with exactly its text, which are the same files renamed.
    """
    own = list(_files(connection, name).values())
    if not own:
        return {}
    folder = own[0].rpartition("/")[0]
    near = volumes.c.name.startswith(f"{name}/", autoescape=True) if name == folder else volumes.c.name == folder
    found = {}
    for other in connection.scalars(select(volumes.c.name).where(near).order_by(volumes.c.place)).all():
        if name == folder and other.rpartition("/")[0] != folder:
            continue
        files = _files(connection, other)
        if not files or any(file.rpartition("/")[0] != folder for file in files.values()):
            continue
        are_sets = name not in own and other not in files.values()
        fits = _file_pattern(other if name == folder else name).fullmatch
        if (are_sets and other in twins) or (name == folder and any(map(fits, own))):
            found[other] = list(files)
        elif (taken := [key for key, file in files.items() if name != folder and fits(file)]) or are_sets:
            found[other] = taken
    return found


def _files(connection: Connection, volume: str) -> dict[TextKey, str]:
    """The path of each page's file."""
    rows = connection.execute(select(pages.c.key, pages.c.text, pages.c.id).where(pages.c.volume == number_of(volume)))
    return {TextKey(key, text): page.rpartition("#")[0] for key, text, page in rows}


def _file_pattern(volume: str) -> re.Pattern[str]:
    folder, _, label = volume.rpartition("/")
    numbered = r"\d+(?:x?[ab])?".join(map(re.escape, re.split("N+", label)))
    return re.compile(f"{re.escape(folder)}/(?i:{numbered})")
