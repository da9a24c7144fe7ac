"""Choose the release for each page. Nothing here touches Kafka."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Protocol, get_args

from zhudag.settings import Settings
from zhudag_events import EditEvent, Page, ProfileName, profile_of

_PAGES_AT_ONCE = 256


class Corrects(Protocol):
    """What the stream needs of `zhudag.Corrector`."""

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        """One event for each page, in order."""


class ByProfile:
    """Sends each page to its profile's corrector, and keeps the order."""

    def __init__(self, correctors: Mapping[ProfileName, Corrects]) -> None:
        self._correctors = correctors

    def correct_pages(self, pages: Iterable[Page]) -> Iterator[EditEvent]:
        remaining = iter(pages)
        while batch := list(islice(remaining, _PAGES_AT_ONCE)):
            events = {
                profile: corrector.correct_pages([page for page in batch if profile_of(page.source) == profile])
                for profile, corrector in self._correctors.items()
            }
            yield from (next(events[profile_of(page.source)]) for page in batch)


def open_corrector(settings: Settings) -> Corrects:
    """Load and warm the releases that the settings name; one that serves both profiles is loaded once."""
    from zhudag.catalogue import models_folder
    from zhudag.locating import find_release
    from zhudag.rules.terms import read_terms

    named = {profile: settings.model_for(profile) for profile in get_args(ProfileName)}
    folders = {name: find_release(name, models_folder(settings)) for name in set(named.values())}
    models = {profile: folders[name] for profile, name in named.items()}
    terms = read_terms(settings.protected) if settings.protected else []

    from zhudag import Corrector  # slow, so a mistyped name is reported first

    loaded = {
        model: Corrector(model, device=settings.device, terms=terms, processes=settings.processes)
        for model in set(models.values())
    }
    if len(loaded) == 1:
        return loaded[models["ocr"]]
    return ByProfile({profile: loaded[model] for profile, model in models.items()})
