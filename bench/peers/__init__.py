"""What a user would write with each peer. Each script runs in the peers' environment and prints its answer as JSON."""
