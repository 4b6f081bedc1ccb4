import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyarc.craft import patterns
from storyarc.craft.keys import KeyFinder, plain_key
from storyarc.craft.patterns import PatternClock, pattern_key


def is_found(key, text, **options):
    return any(KeyFinder([plain_key(key, **options)]).find(text))


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("#7", "cell #7"),
        ("灯台", "古い灯台へ"),
        ("Al", "Also, Al's boat"),
        ("Al", "Alは来た"),
        ("등대", "등대에 가자"),
        ("ประภาคาร", "ไปที่ประภาคารนั้น"),
        ("Zoë", "ZOE\u0308 waves"),
        ("old tam", "Old\n  Tam"),
        ("Tam's", "Tam’s oar"),
        ("C++", "in C++."),
        ("straße", "STRASSE"),
        ("key", "\ud800 key"),
    ],
)
def test_a_key_is_found_whatever_its_case_script_or_symbols(key, text):
    assert is_found(key, text)


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("Al", "Also"),
        ("AI", "Maine"),
        ("Zo", "Zoë"),
        ("#7", "cell #77"),
        ("#7", "cell 7"),
        ("old tam", "bold tamer"),
        ("кот", "который"),
        ("राम", "रामायण"),
        (" ", "any text"),
    ],
)
def test_a_key_is_not_found_inside_another_word(key, text):
    assert not is_found(key, text)


def test_an_entry_can_ask_for_exact_case_or_for_parts_of_words():
    assert [is_found("Rose", text, case_sensitive=True) for text in ("Rose", "rose")] == [True, False]
    assert is_found("Al", "Also", whole_words=False)


def test_overlapping_keys_are_all_found():
    keys = {plain_key(text) for text in ("old tam", "tam", "tam lin")}
    assert set(KeyFinder(keys).find("Old Tam Lin")) == keys


@given(st.text("abë", min_size=1, max_size=3), st.lists(st.text("abë", min_size=1, max_size=4)))
def test_a_one_word_key_is_found_exactly_when_it_is_one_of_the_words(key, words):
    assert is_found(key, ", ".join(words)) is (key in words)


@pytest.mark.parametrize(
    ("key", "text", "matches"),
    [
        ("/drag(on|ons)/", "snapdragons", True),
        ("/dragon/", "Dragon", False),
        ("/dragon/gi", "Dragon", True),
        ("/^b/m", "a\nb", True),
        ("/a.b/s", "a\nb", True),
        ("/b/y", "ab", False),
        (r"/and\/or/", "and/or", True),
        (r"/(?<twice>a)\k<twice>[^]\u{1F409}/u", "aa\n🐉", True),
    ],
)
def test_a_pattern_is_read_as_javascript_reads_it(key, text, matches):
    assert PatternClock().matches(pattern_key(key), text) is matches


@pytest.mark.parametrize("key", ["a.*", "/a/x", "/a/b/", "/(/", "//", "/(?R)/", "/((a{999}){999}){999}/"])
def test_what_is_no_pattern_or_too_big_to_compile_is_taken_literally(key):
    assert pattern_key(key) is None


def test_patterns_are_given_up_once_the_whole_scan_has_used_its_time(monkeypatch):
    monkeypatch.setattr(patterns, "SCAN_SECONDS", 0.001)
    clock, slow, quick = PatternClock(), pattern_key("/(a|aa)+$/"), pattern_key("/a/")
    assert not any(clock.matches(pattern_key(f"/(a|aa)+{n}?$/"), "a" * 80 + "!") for n in range(20))
    assert not clock.matches(quick, "a")
    assert not clock.matches(slow, "a")
    assert quick in clock.given_up
