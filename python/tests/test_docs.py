"""The Python examples in the manual run, each page's in order."""

import pytest


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/tutorial-optimiser.md", "docs/effects.md", "docs/experiments.md"]
)
def test_examples(run_examples, page):
    run_examples(page)
