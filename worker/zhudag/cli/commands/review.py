"""`zhudag review`: serve the review page."""

from pathlib import Path
from typing import Annotated

import typer

from zhudag.cli.commands.store import Location, open_store
from zhudag.cli.context import Config


def review(
    location: Location = None,
    reviewer: Annotated[
        str | None,
        typer.Option(metavar="NAME", envvar="ZHUDAG_REVIEWER", help="Whose decisions they are; your login if unset."),
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            envvar="ZHUDAG_IMAGES",
            help="The scans: a folder of images or PDFs, or one PDF. They are found by each page's label or position.",
        ),
    ] = None,
    image_url: Annotated[
        str | None,
        typer.Option(
            metavar="TEMPLATE",
            envvar="ZHUDAG_IMAGE_URL",
            help="Where page images are, with {volume}, {image_group}, {label}, {position} or {id} in it.",
        ),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs --users.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8642,
    users: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Who may sign in: NAME:PASSWORD on each line.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve HTTPS: a PEM file with the private key and certificate.")
    ] = None,
    config: Config = None,
) -> None:
    """Serve the page on which editors accept, reject and retype the store's edits."""
    import getpass

    from zhudag.cli.terminal import say
    from zhudag.errors import ZhudagError
    from zhudag.review.app import build_app
    from zhudag.review.auth import read_users
    from zhudag.review.scans import ScanSource
    from zhudag.review.server import is_loopback, listen, make_server
    from zhudag.store.records import collect_seldom

    if users and reviewer:
        raise ZhudagError("With --users, each decision has the name of whoever signed in. Leave out --reviewer.")
    passwords, scans = read_users(users) if users else None, ScanSource(images, image_url)
    with open_store(location, config) as store, listen(host, port, authenticated=bool(users)) as listener:
        server = make_server(build_app(store, passwords or reviewer or getpass.getuser(), scans), certificate)
        address, port = listener.getsockname()[:2]
        if not (certificate or is_loopback(address)):
            say(
                "Passwords cross the network unencrypted. Give --certificate, or put an HTTPS proxy in front.", "yellow"
            )
        say(f"Reviewing {store.location}. Ctrl-C stops; every decision is saved as it is made.")
        if not scans.is_given:
            say("To see each page's scan beside its text, give --images with the folder of scans or the PDF.")
        print(f"{'https' if certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/", flush=True)
        collect_seldom()
        server.run([listener])
