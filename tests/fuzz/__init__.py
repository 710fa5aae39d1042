"""Bad input for etmdecode: libFuzzer targets, and seeded damage to the fixtures."""
