"""`langsmith.evaluate`, with LangSmith or with no request at all."""

import os
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langsmith import Client, evaluate, tracing_context
from langsmith.schemas import Example
from langsmith.utils import LangSmithError

from fixgate.core.errors import Unavailable
from fixgate.core.text import gist

Json = dict[str, Any]


def has_key() -> bool:
    return bool(os.environ.get("LANGSMITH_API_KEY") or os.environ.get("LANGCHAIN_API_KEY"))


@dataclass(frozen=True)
class Evaluation:
    dataset: str
    examples: Mapping[str, Json]
    """Each one's metadata, by its name."""
    target: Callable[[str], Json]
    scores: Callable[[Json], Mapping[str, float | None]]

    def run(self, experiment: str, upload: bool, repeats: int, jobs: int, metadata: Json) -> None:
        def target(inputs: Json) -> Json:
            # Without this, even an experiment that is not uploaded sends its traces.
            with tracing_context(enabled=upload):
                return self.target(inputs["name"])

        def scores(outputs: Json) -> Any:
            return {
                "results": [
                    {"key": key, "score": score} for key, score in self.scores(outputs).items() if score is not None
                ]
            }

        client = Client() if upload else Client(auto_batch_tracing=False, info={})
        try:
            with tracing_context(enabled=upload):
                evaluate(
                    target,
                    data=self._upserted(client)
                    if upload
                    else [self._example(self._id(""), name) for name in self.examples],
                    evaluators=[scores],
                    experiment_prefix=experiment,
                    metadata=metadata,
                    num_repetitions=repeats,
                    max_concurrency=jobs if jobs > 1 else 0,
                    client=client,
                    upload_results=upload,
                )
            client.flush()
        except LangSmithError as error:
            cause = gist(error)
            raise Unavailable(f"LangSmith failed ({cause}); run again to go on, or give `--no-upload`.") from None

    def _id(self, name: str, within: uuid.UUID = uuid.NAMESPACE_URL) -> uuid.UUID:
        return uuid.uuid5(within, f"{self.dataset}/{name}")

    def _example(self, dataset: uuid.UUID, name: str) -> Example:
        return Example(id=self._id(name, dataset), dataset_id=dataset, inputs={"name": name, **self.examples[name]})

    def _upserted(self, client: Client) -> list[Example]:
        """An example's id follows from its name, so a second upload changes only what has changed."""
        known = client.has_dataset(dataset_name=self.dataset)
        dataset = client.read_dataset(dataset_name=self.dataset) if known else client.create_dataset(self.dataset)
        stored = {example.id: example.inputs for example in client.list_examples(dataset_id=dataset.id)}
        wanted = [self._example(dataset.id, name) for name in self.examples]
        if new := [{"id": each.id, "inputs": each.inputs} for each in wanted if each.id not in stored]:
            client.create_examples(dataset_id=dataset.id, examples=new)
        if changed := [
            {"id": each.id, "inputs": each.inputs} for each in wanted if stored.get(each.id, each.inputs) != each.inputs
        ]:
            client.update_examples(dataset_id=dataset.id, updates=changed)
        ids = {each.id for each in wanted}
        return [each for each in client.list_examples(dataset_id=dataset.id) if each.id in ids]
