"""From any source to a network."""

from oneann.api.sources import Source, load
from oneann.backend.synthesis import planner
from oneann.backend.synthesis.planner import Built
from oneann.machines.networks.network import Network
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit


def build(source: Source, limits: Limits = DEFAULT_LIMITS, *, method: str | None = None) -> Network:
    """A network with exactly that language. By default, the one with the fewest neurons."""
    return construct(source, limits, method=method).network


def construct(
    source: Source, limits: Limits = DEFAULT_LIMITS, *, method: str | None = None
) -> Built:
    """The network that `build` gives, with the name of the method."""
    language = load(source)
    with time_limit(limits.timeout):
        return planner.construct(language, method, limits)
