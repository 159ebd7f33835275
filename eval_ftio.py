"""Run deva_ftio from a checkout. Once installed, this is the command `deva-ftio`."""

from deva_ftio.cli.run import main

if __name__ == "__main__":
    main()
