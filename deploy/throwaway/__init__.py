"""Real PostgreSQL and Kafka servers on loopback, for tests, benchmarks and `make services`."""
