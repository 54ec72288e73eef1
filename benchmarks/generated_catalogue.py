"""A made-up catalogue of customers, staff and products, with the ways in which people write their names."""

from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from elgraph.formats.own_entity import OwnEntity

# ruff: noqa: SIM905
_ONSETS = "b br c cl d dr f fl g gr h j k kr l m n p pl qu r s st t tr v w z".split()
_VOWELS = "a e i o u a e o ia ei".split()
_ENDINGS = "n r l x s th nd ra lo ris tex vo na dor".split()
_SECTORS = """Systems Logistics Foods Analytics Energy Partners Labs Software Motors Media Health Capital
Freight Textiles Robotics Consulting Packaging Insurance Engineering Networks""".split()
_LEGAL_FORMS = [
    " Inc.",
    ", Inc.",
    " Ltd",
    " LLC",
    " GmbH",
    " S.A.",
    " Pty Ltd",
    " B.V.",
    " Corp.",
    " plc",
    " LLP",
]
_QUALITIES = """Blue Silver Northern Golden Bright Red Green Iron Clear Grand Swift Prime Open Royal
United General Modern Western Crystal Urban""".split()
_THINGS = """Harbor River Falcon Bridge Oak Peak Valley Stone Arrow Field Star Gate Anchor Forest Tower
Wave Summit Beacon Compass Atlas Horizon Pulse Vista Spark Forge Echo Canvas Relay Prism Orbit""".split()
_GIVEN_NAMES = """James Mary Robert Patricia John Jennifer Michael Linda David Susan Will Mark Grace Tom
Anna Priya Wei Ahmed Fatima Carlos Sofia Ivan Olga Kenji Yuki Amara Kwame Lars Ingrid Pierre Chloe Marco
Giulia Noah Emma Liam Olivia Bill Rose Frank""".split()
_SURNAMES = """Smith Johnson Williams Brown Jones Garcia Miller Davis Martinez Wilson Anderson Taylor
Moore Baker Hall Young King Wright Hill Green Patel Kim Chen Nguyen Okafor Novak Kowalski Larsen Rossi
Dubois Tanaka Haddad Silva Cohen Murphy Fischer Ivanov Mensah Cook Price""".split()
_CITIES = "Chicago Berlin Toronto Madrid Sydney Boston Lisbon Denver Dublin Vienna".split()
ROLES = ["account manager", "support engineer", "payroll clerk", "sales director", "data analyst", "buyer"]
_GOODS = ["router", "pump", "billing service", "scanner", "database", "sensor", "mobile app", "battery"]
_DOCUMENTS = [
    "Framework Agreement for the Supply and Maintenance of",
    "Standard Terms for the Sale and Delivery of",
]
_PLACES = ["in the Northern Region and Its Islands", "to Public Hospitals and Schools, Second Edition"]
# Aliases that are also everyday words.
_TRAPS = {
    "IT": "Information Technology Desk",
    "Will": "William Orlanby",
    "May": "Mayumi Orlanby",
    "CARE": "Customer Care Unit",
}


class Row(NamedTuple):
    entity: OwnEntity
    written: dict[str, str]  # by the kind of mention


def rows(seed: int, *, with_traps: bool = True) -> Iterator[Row]:
    """Endless, and no two have the same name."""
    random, seen = Random(seed), set()
    if with_traps:
        yield from (Row(OwnEntity(title, aliases=(alias,), id=alias), {}) for alias, title in _TRAPS.items())
    for number in count():
        make = random.choices((_customer, _person, _product, _contract), (40, 35, 22, 3))[0]
        row = make(random, f"{make.__name__[1:4].upper()}-{number}")
        if (name := row.written.get("no legal form", row.entity.title).lower()) not in seen:
            seen.add(name)
            yield row


def _coined(random: Random) -> str:
    syllables = (random.choice(_ONSETS) + random.choice(_VOWELS) for _ in range(random.choice((1, 2, 2))))
    return ("".join(syllables) + random.choice(_ENDINGS)).title()


def _customer(random: Random, id_: str) -> Row:
    sector = random.choice(_SECTORS)
    name = random.choice(
        [
            *[f"{_coined(random)} {sector}"] * 5,
            _coined(random) + random.choice(_ENDINGS),
            f"{random.choice(_QUALITIES)} {random.choice(_THINGS)} {sector}",
            f"{random.choice(_THINGS)} {sector}",
            f"{random.choice(_SURNAMES)} {sector}",
            f"{random.choice(_SURNAMES)} & {random.choice(_SURNAMES)}",
        ]
    )
    title = name + random.choice(_LEGAL_FORMS)
    about = f"A customer in {sector.lower()}, based in {random.choice(_CITIES)}"
    written = {"as given": title, "no legal form": name, "lower case": name.lower()}
    return Row(OwnEntity(title, about, id=id_, type="customer", meta={"tier": random.choice("ABC")}), written)


def _person(random: Random, id_: str) -> Row:
    title = f"{random.choice(_GIVEN_NAMES)} {random.choice((random.choice(_SURNAMES), _coined(random)))}"
    about = f"Our {random.choice(ROLES)} in {random.choice(_CITIES)}"
    return Row(
        OwnEntity(title, about, id=id_, type="staff"), {"as given": title, "lower case": title.lower()}
    )


def _product(random: Random, id_: str) -> Row:
    stem, number = _coined(random), random.randrange(2, 9000)
    about = f"Our {random.choice(_GOODS)}"
    if random.random() < 0.4:
        title = random.choice(
            [stem, stem, f"{stem} Pro", f"{stem} {random.choice(_THINGS)}", random.choice(_THINGS)]
        )
        written = {"as given": title, "lower case": title.lower()}
    else:
        signed = [f"{stem}#", f"{stem}++", f"{stem}+", f".{stem}", f"{stem}!", f"{stem}/{number % 9}"]
        numbered = [
            f"{number % 9}{stem}",
            f"{number}X",
            f"{stem} {number}",
            f"{stem} 2.{number % 9}",
            f"XR-{number}",
        ]
        title = random.choice(signed + numbered)
        written = {"digits or symbols": title, "lower case": title.lower()}
    aliases = (f"{stem[:3].upper()}-{number}",) * (random.random() < 0.3)
    return Row(OwnEntity(title, about, aliases, id=id_, type="product"), written)


def _contract(random: Random, id_: str) -> Row:
    title = f"{random.choice(_DOCUMENTS)} {_coined(random)} Equipment {random.choice(_PLACES)}"
    return Row(OwnEntity(title, id=id_, type="contract"), {"over 12 words": title})
