"""Sound files of every format, damaged at random: each is read or refused, and nothing crashes."""

import random

import pytest

from tests.core.tables.test_round_trips import random_book
from tests.core.tables.writers import FORMATS, LOCALES, as_text
from tests.hostile.test_generated_requests import SCALE, SEED
from tests.support.server import Server

WRITERS = FORMATS | {
    name: lambda book, locale=locale: as_text(book, locale, ";", "\r\n")
    for name, locale in LOCALES.items()
}
SPLINTERS = [
    b'"',
    b"\n",
    b"\r",
    b";",
    b",",
    b"\0",
    b"\xff\xff\xff\x7f",
    b"1e999",
    b"-",
    b"9" * 400,
    b"[",
    b"\xe9",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), options=["--no-jobs"]) as running:
        yield running


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(content) + 1)
        end = at + rng.choice([0, 1, 1, 4, 50, len(content) * (rng.random() < 0.2)])
        content[at:end] = rng.choice(
            [b"", rng.randbytes(end - at if end - at < 60 else 0), rng.choice(SPLINTERS)]
        )
    return bytes(content)


@pytest.mark.parametrize("format", WRITERS)
def test_a_damaged_file_is_read_or_refused(server, format):
    rng = random.Random(f"{format} {SEED}")
    sound = WRITERS[format](random_book(SEED))
    for attempt in range(15 * SCALE):
        answer = server.api.post("/datasets", files={"file": ("loans", damaged(sound, rng))})
        assert answer.status_code in (201, 413, 422), (
            attempt,
            answer.text,
            server.log.read_text()[-2000:],
        )
        assert str(server.folder) not in answer.text
