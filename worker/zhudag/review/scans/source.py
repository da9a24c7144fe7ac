"""Where the page gets its scans from."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from zhudag.review.scans.files import NoScanError, Scan, is_pdf, render
from zhudag.review.scans.folder import ScanFolder
from zhudag.review.scans.links import ImageLinks
from zhudag.review.scans.matching import find_scan
from zhudag.review.scans.orientation import Orientation, orient
from zhudag.store import Store
from zhudag.store.page_state import load_state


class ScanSource:
    """A page that has no scan in `folder` gets a link from `url_template`, which only the browser follows."""

    def __init__(self, folder: Path | None = None, url_template: str | None = None) -> None:
        self.links = ImageLinks(url_template)
        self._folder = ScanFolder(folder) if folder else None
        self.is_given = bool(folder or url_template)

    def describe(self, store: Store, page_id: str) -> dict[str, Any]:
        """The scan's `name` with its `path` in the API or its `link`; or else the `reason` why there is none.

        Its `boxes`, if it has any, take the place of the page's.
        """
        try:
            scan, version, orientation = self._find(store, page_id)
        except NoScanError as error:
            with store.reading() as connection:
                link = self.links.of(load_state(connection, page_id))
            return {"name": link, "link": link} if link else {"reason": str(error)}
        name = scan.file.name.encode(errors="replace").decode()
        if scan.frame or is_pdf(scan.file):
            name += f", page {scan.frame + 1}"
        path = f"image?{urlencode({'page': page_id, 'version': version + '-as-stored' * (not orientation.obeys_tag)})}"
        return {"name": name, "path": path, "boxes": orientation.boxes}

    def image(self, store: Store, page_id: str) -> tuple[bytes, str]:
        """Its bytes and media type."""
        scan, _, orientation = self._find(store, page_id)
        return render(scan, orientation.obeys_tag)

    def _find(self, store: Store, page_id: str) -> tuple[Scan, str, Orientation]:
        if not self._folder:
            raise NoScanError("This page lacks a field of the image URL, so it has no scan.")
        with store.reading() as connection:
            scan = find_scan(connection, state := load_state(connection, page_id), self._folder)
        return scan, self._folder.version(scan), orient(scan, state.page.boxes)
