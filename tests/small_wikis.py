"""Building a knowledge base from a few generated pages."""

from elgraph.build.ingest import ingest
from elgraph.home import Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

QUIET = Progress(enabled=False)
QUICK = TrainingSettings.preset("quick")


def build(folder, server, language, pages, settings, **options):
    xml = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{number}</id><revision><text>{text}</text></revision></page>\n"
        for number, (title, text) in enumerate(pages.items(), 1)
    )
    dump = folder / "dump.xml"
    dump.write_text(
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n<siteinfo>'
        f"<dbname>{language}wiki</dbname><base>https://{language}.wikipedia.org/wiki/A</base></siteinfo>\n"
        f"{xml}</mediawiki>\n",
        encoding="utf-8",
    )
    home = Home.at(folder / "home")
    ingest(home, [str(dump)], server=server, settings=settings, workers=1, progress=QUIET, **options)
    return home


def titles(linker, text, **options):
    return [(link.text, link.title) for link in linker.link(text, **options).links]
