import pytest

from storyarc.engine import actions
from storyarc.engine.watching import snapshot
from storyarc.llm.builtin import server, store
from storyarc.operations.models import Connection, Operation
from storyarc.stories.models import Page, Story
from tests.support.factories import SetupFactory
from tests.support.playing import wait_until

SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TIMES_A_READER_TRIES = 6


@pytest.fixture
def smallest_model(site, models_folder):
    file = store.prepare(SMALLEST_MODEL, models_folder, lambda progress: None)
    Connection.builtin(str(file)).save_as_default()
    yield
    Story.objects.all().delete()  # closes the calls that follow the page
    wait_until(lambda: not Operation.objects.exists())
    server.stop()


@pytest.mark.real_model
def test_the_smallest_real_model_writes_a_page(smallest_model):
    """This shows that the parts work together. A model so small rambles, so a step may need another try."""
    root = actions.begin_story(SetupFactory(length=10), None)
    for _ in range(TIMES_A_READER_TRIES):
        wait_until(lambda: snapshot(root).is_settled, patience_s=900)
        if failed := snapshot(root).failed:
            actions.try_again(failed)
    page = Page.objects.get()
    assert page.narrative
    assert 2 <= page.choices.count() <= 5
    assert len(page.version.structure.beats) == 9
    writer = Operation.objects.get(type="page_writer")
    assert (writer.artifact_version.artifact.name, writer.tokens_estimated) == ("compact", False)
    assert writer.output_tokens > 0
