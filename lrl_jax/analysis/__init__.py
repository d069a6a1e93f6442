"""Statistics, metrics, plots and reports. They read results and run nothing; each part is imported on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
