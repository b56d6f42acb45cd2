"""A shared-task evaluation kit and leaderboard for historical NLP.

The public names are listed once, in `__init__.pyi`. Each is imported when it is first used, so that scoring never waits
for scikit-learn or torch.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
