import pytest

from storyarc.craft.scenes import Closing, SceneBreak, backlog_window, break_in, closing, with_cap, within


@pytest.mark.parametrize(
    ("depth", "concluded", "is_at", "expected"),
    [
        (11, True, "quay", Closing(11, "beat")),
        (14, True, "mill", Closing(14, "beat")),
        (13, False, "mill", None),
        (14, False, "mill", Closing(13, "location")),
        (14, False, "QUAY.", None),
        (15, False, "quay", None),
        (16, False, "quay", Closing(16, "length")),
        (10, True, "quay", None),
    ],
)
def test_a_scene_closes_at_a_beat_at_a_move_after_three_pages_or_at_six(depth, concluded, is_at, expected):
    assert closing(11, depth, concluded=concluded, was_at="quay", is_at=is_at) == expected


def test_learning_where_the_story_is_is_no_move():
    assert closing(1, 4, concluded=False, was_at="", is_at="quay") is None


@pytest.mark.parametrize(("named", "kept"), [(4, None), (5, 5), (7, 7), (8, None), (None, None)])
def test_a_break_counts_only_between_two_pages_that_were_shown(named, kept):
    assert within(SceneBreak(last_page=named), range(5, 9)).last_page == kept


def test_a_backlog_is_read_a_window_at_a_time_until_too_little_is_left():
    assert [backlog_window(3, end) for end in (30, 6, 5)] == [range(22, 31), range(3, 7), None]


def test_a_window_without_a_break_is_cut_only_if_it_is_longer_than_a_scene():
    assert break_in(range(22, 31), SceneBreak()) == Closing(22, "length", 30)
    assert break_in(range(23, 31), SceneBreak()) is None


def test_the_cap_closes_what_a_search_would_leave_open_at_its_longest():
    found = [Closing(9, "model"), Closing(4, "model")]
    assert [each.last_depth for each in with_cap(found, 16)] == [4, 9]
    assert [each.last_depth for each in with_cap(found, 17)] == [4, 9, 17]
