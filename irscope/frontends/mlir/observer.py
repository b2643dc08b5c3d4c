"""From MLIR's dumps to observations."""

from itertools import pairwise

from irscope.frontends.mlir.compiles import Compiles
from irscope.frontends.mlir.placement import Placer
from irscope.frontends.mlir.reports import less_reports, pipeline_in, times_in
from irscope.frontends.mlir.roots import root_dumps
from irscope.ir.mlir.language import MLIR
from irscope.progress import Checkpoint
from irscope.readers.dump import Reading
from irscope.timeline.observation import Caveat, Evidence, Observation

_RESTARTS = Caveat(
    "another program may begin here, so no pass is blamed; --mlir-print-ir-before-all would tell",
    is_excuse=True,
)


def observe(reading: Reading, checkpoint: Checkpoint) -> Evidence:
    dumps, trailing = reading.dumps, reading.trailing
    recorded = {at: pipeline_in(dump.messages) for at, dump in enumerate(dumps) if dump.messages}
    recorded = {at: pipeline for at, pipeline in recorded.items() if pipeline}
    roots = root_dumps(dumps)
    compiles = Compiles(() if recorded else dumps, () if recorded else roots)
    starts = [0, *list(recorded)[1:]] if recorded else compiles.starts
    pipelines = {number: pipeline or [] for number, pipeline in enumerate(recorded.values())}
    times = times_in(trailing)
    if reading.captured:
        store = reading.library.store
        trailing = less_reports(trailing, store)
        dumps = tuple(
            dump._replace(messages=less_reports(dump.messages, store)) if dump.messages else dump
            for dump in dumps
        )
    observations: list[Observation] = []
    for number, (start, end) in enumerate(pairwise([*starts, len(dumps)])):
        planned = pipelines.get(number, [])
        placer = Placer(dumps[start:end], roots[start:end], planned, captured=reading.captured)
        observations += placer.observations(number, checkpoint)
    for at in compiles.doubted:
        seen = observations[at]
        observations[at] = seen._replace(prior=MLIR.unseen(""), caveat=seen.caveat or _RESTARTS)
    return Evidence(observations, trailing, pipelines, times)
