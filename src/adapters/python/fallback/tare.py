"""`tare record` puts this folder on PYTHONPATH, so that `import tare` always works.

PYTHONPATH comes before all installed packages. So this module takes its folder off the path, and
imports the tare that the program would have found by itself, or else that of this installation."""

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
