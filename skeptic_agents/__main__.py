import os
import sys

from skeptic_agents.cli import main

# `python -m` puts the current folder first, where a coder could have left a module with a library's name.
sys.path[:] = [folder for folder in sys.path if folder not in ("", os.getcwd())]
main()
