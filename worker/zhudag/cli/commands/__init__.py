"""One module for each command. Each imports what is slow (torch, Kafka) when it runs, so that --help is quick."""
