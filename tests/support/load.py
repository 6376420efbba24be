"""Steady scoring from several threads, remembering every answer."""

import itertools
import threading

import httpx

from tests.support.books import applicants_of, loan_book
from tests.support.server import Api, eventually


class Load:
    def __init__(self, url, model_name, threads=8):
        self.answers, self.refusals, self.disconnects = [], [], []
        self._ended = threading.Event()
        self._threads = [
            threading.Thread(target=self._score, args=(url, model_name, seed))
            for seed in range(threads)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self._ended.set()
        for thread in self._threads:
            thread.join()

    def wait_for(self, more):
        enough = len(self.answers) + more
        eventually(lambda: len(self.answers) >= enough)

    def assert_all_logged(self, api):
        """Every decision that was received is in the log, once."""
        answered = {answer["decision_id"]: answer["pd"] for answer in self.answers}
        assert len(answered) == len(self.answers)
        assert answered.items() <= logged_pds(api).items()

    def _score(self, url, model_name, seed):
        with Api(url) as api:
            for applicant in itertools.cycle(applicants_of(loan_book(100, seed))):
                if self._ended.is_set():
                    return
                try:
                    response = api.post(
                        "/score", json={"model": model_name, "applicant": applicant}
                    )
                except httpx.TransportError as error:
                    self.disconnects.append(error)
                    self._ended.wait(0.05)
                    continue
                if response.is_success:
                    self.answers.append(response.json())
                else:
                    self.refusals.append(response)
                    self._ended.wait(0.05)


def logged_pds(api):
    """{decision id: PD} of the whole log."""
    found, query = {}, {"limit": 1000}
    while query.get("cursor", True):
        page = api.read("/decisions", **query)
        for each in page["items"]:
            assert each["decision_id"] not in found
            found[each["decision_id"]] = each["pd"]
        query["cursor"] = page["next"]
    return found
