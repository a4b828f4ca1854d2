"""`tare record` offers this as the module tare. PYTHONPATH comes before all installed packages, so
it steps back, and lets a module that the program would have found by itself come first."""

import importlib
import importlib.util
import os
import sys

folder = os.path.dirname(__file__)
sys.path[:] = [each for each in sys.path if each != folder]
del sys.modules[__name__]
other = importlib.util.find_spec(__name__)
if not other or not other.has_location:  # as for any folder that happens to be named tare
    sys.path.append(os.path.join(os.path.dirname(folder), "python"))
importlib.import_module(__name__)  # which the import statement then takes from sys.modules
