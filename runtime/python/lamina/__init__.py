"""Self-organizing maps on any Vulkan device or the CPU, in the manner of scikit-learn."""

from ._library import LaminaWarning, library
from ._model import Model
from ._progress import Progress
from ._som import SOM
from ._supervised import SOMClassifier, SOMRegressor
from ._views import Report, View

__all__ = [
    "SOM",
    "SOMClassifier",
    "SOMRegressor",
    "Model",
    "LaminaWarning",
    "Progress",
    "Report",
    "View",
]
__version__: str = library.lam_version().decode()
