import pytest

from storyarc.engine import actions
from storyarc.engine.models import Job
from storyarc.llm.builtin import server, store
from storyarc.operations.models import Connection, Operation
from storyarc.stories.models import Page
from tests.support.factories import SetupFactory
from tests.support.playing import settle

SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TIMES_A_READER_TRIES = 6


@pytest.mark.real_model
def test_the_smallest_real_model_writes_a_page(site, models_folder):
    """This shows that the parts work together. A model so small rambles, so a step may need another try."""
    file = store.prepare(SMALLEST_MODEL, models_folder, lambda progress: None)
    Connection.builtin(str(file)).save_as_default()
    try:
        actions.begin_story(SetupFactory(length=10), None)
        for _ in range(TIMES_A_READER_TRIES):
            settle(patience_s=900)
            if not Page.objects.exists():
                actions.try_again(Job.objects.get(status=Job.Status.FAILED))
        settle(patience_s=900)
    finally:
        server.stop()
    page = Page.objects.get()
    assert page.narrative
    assert 2 <= page.choices.count() <= 5
    assert len(page.version.structure.beats) == 9
    writer = Operation.objects.get(type="page_writer")
    assert (writer.artifact_version.artifact.name, writer.tokens_estimated) == ("compact", False)
    assert writer.output_tokens > 0
