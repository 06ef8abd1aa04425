"""An exact compiler between neural networks with one analog neuron and finite automata.

>>> import oneann
>>> len(oneann.compile("re:(0|1)*1(0|1)"))
4
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oneann.support.display import Displayable

if TYPE_CHECKING:
    from oneann.api.public import *  # noqa: F403
else:
    # The names are loaded on first use, so that each command imports only what it needs.

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("oneann")
        public = import_module("oneann.api.public")
        if name != "__all__" and name not in public.__all__:
            raise AttributeError(f"module 'oneann' has no attribute {name!r}")
        return globals().setdefault(name, getattr(public, name))

    def __dir__() -> list[str]:
        return __getattr__("__all__")


Displayable.renderer = lambda value: import_module("oneann.render.notebook").mime_bundle(value)
