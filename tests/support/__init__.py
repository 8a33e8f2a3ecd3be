"""What the tests share with each other, the benchmarks and the fuzzers."""
