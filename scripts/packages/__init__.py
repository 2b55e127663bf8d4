"""The parts of scripts/package: the build, what a package holds, and one file for each format."""
