import sys

from arcade_envs.cli import main

if __name__ == "__main__":
    sys.exit(main())
