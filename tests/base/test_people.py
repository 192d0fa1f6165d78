from itertools import combinations

import pytest

from holdshort.base.people import same_person

ONE_PERSON = [
    "bill.admin",
    "BILL ADMIN",
    "Bill_Admin",
    "biII.admin",
    "bi11.adrnin",
    "b\u0456ll.\u0430dmin",
    "\u0412ill.\u0391dmin",
    "\uff42ill.admin",
    "bíll.admin",
    "bi\u0301ll.admin",
    "bill\u3164admin",
]


@pytest.mark.parametrize("spelling", ONE_PERSON)
def test_case_accents_punctuation_and_look_alikes_make_no_second_person(spelling):
    assert same_person(ONE_PERSON[0], spelling)
    assert same_person(spelling, ONE_PERSON[0])


def test_different_names_are_different_people():
    names = ["approver-1", "approver-2", "approver-11", "ali", "all", "山田", "田中", "김", "이"]

    assert [pair for pair in combinations(names, 2) if same_person(*pair)] == []
