"""`python -m zhudag` is the `zhudag` command."""

from zhudag.cli import main

if __name__ == "__main__":
    main()
