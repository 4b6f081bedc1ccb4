#!/usr/bin/env python3
from storyarc.cli import main

if __name__ == "__main__":
    main()
