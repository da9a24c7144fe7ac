"""Links to page images, from a URL template."""

import re
from urllib.parse import quote

from zhudag.errors import ZhudagError
from zhudag.store.page_state import PageState

_FIELD = re.compile(r"\{(volume|image_group|label|position|id)(?::0([1-9]))?\}")
_IMAGE_GROUP = re.compile(r"(?<![^-/])I[0-9][0-9A-Z_]*(?![^-/.])")  # BDRC's, as in W22084-I0918-a1b2c3


def image_group(volume: str) -> str | None:
    return next(reversed(_IMAGE_GROUP.findall(volume)), None)


class ImageLinks:
    """`{position:04}` pads with zeros. A page's values are escaped, and cannot change which site is linked."""

    def __init__(self, template: str | None) -> None:
        self.template = template
        if template and (not re.match(r"https?://[^/{}]+/", template) or set("{}") & set(_FIELD.sub("", template))):
            raise ZhudagError(
                "The image URL begins with http:// or https:// and a host, and may then hold {volume},"
                " {image_group}, {label}, {position} and {id}, as in https://example.org/scans/{volume}/{label}."
            )

    def of(self, state: PageState) -> str | None:
        """None if there is no template, or the page lacks one of its fields."""
        page = state.page
        values = {"volume": state.volume, "label": page.label, "position": page.position, "id": page.id}
        values["image_group"] = image_group(state.volume)
        if not self.template or any(values[field[1]] is None for field in _FIELD.finditer(self.template)):
            return None
        return _FIELD.sub(lambda field: quote(str(values[field[1]]).zfill(int(field[2] or 0))), self.template)
