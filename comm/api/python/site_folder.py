"""Usage: site_folder.py PREFIX. Prints the folder in PREFIX/lib that this Python imports from, relative to PREFIX, or fails."""
import os
import site
import sys

for folder in (*site.getsitepackages(), site.getusersitepackages()):
    relative = os.path.relpath(folder, sys.argv[1])
    if relative.startswith(("lib/", "lib64/")):
        print(relative)
        sys.exit(0)
sys.exit(1)
