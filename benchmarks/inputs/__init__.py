"""The sites, graphs and judgements that the benchmarks run on."""
